const cleanups: (() => void)[] = [];

/** Runs when the test file or script ends, last first. */
export function atExit(cleanup: () => void): void {
  cleanups.push(cleanup);
}

globalThis.addEventListener("unload", () => {
  for (const cleanup of cleanups.splice(0).reverse()) {
    try {
      cleanup();
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) console.error(`could not clean up: ${error}`);
    }
  }
});
