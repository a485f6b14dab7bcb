import { existsSync } from "node:fs";
import { join } from "node:path";
import { Child, runProgram } from "../../support/child.ts";
import { ROOT } from "../../support/process.ts";
import { programPath } from "../../support/programs.ts";
import { tempFolder } from "../../support/temp.ts";
import { until } from "../../support/wait.ts";

const ENV = { LANG: "C.UTF-8", SHELL: "/bin/sh", DENO_NO_UPDATE_CHECK: 1 };

/** `deno task install` in a real terminal: a tmux server of the test's own. */
export class Screen implements AsyncDisposable {
  readonly #socket = join(tempFolder(), "tmux");
  readonly #server = new Child(programPath("tmux"), ["-f", "/dev/null", "-S", this.#socket, "-D"], {
    env: ENV,
  });
  #text = "";

  static async open(...flags: string[]) {
    const screen = new Screen();
    await screen.#server.until("tmux to start", () => existsSync(screen.#socket));
    const script = '"$@"; echo "exit code $?"; read -r line';
    const command = ["sh", "-c", script, "sh", Deno.execPath(), "task", "install", ...flags];
    await screen.#tmux("new-session", "-d", "-x", "160", "-y", "300", "-c", ROOT, ...command);
    return screen;
  }

  /** Waits until the screen matches, and returns all of it. */
  shows(pattern: RegExp) {
    return until(`the screen to show ${pattern}`, async () => {
      this.#text = await this.#tmux("capture-pane", "-p", "-J", "-S", "-");
      return pattern.test(this.#text) && this.#text;
    }, { explain: () => this.#text.trim() });
  }

  /** Waits until the open question starts with `question`. */
  asks(question: string) {
    return this.shows(new RegExp(`^[◆▲] +${question}`, "m"));
  }

  /** Waits for the question, and presses the keys, as tmux names them, and Enter. Other text is typed. */
  async answer(question: string, ...keys: string[]) {
    await this.asks(question);
    await this.press(...keys, "Enter");
  }

  async press(...keys: string[]) {
    await this.#tmux("send-keys", ...keys);
  }

  /** The installer ends with its terminal. */
  async [Symbol.asyncDispose]() {
    await this.#server.stop();
  }

  #tmux(...args: string[]) {
    return runProgram(programPath("tmux"), ["-u", "-S", this.#socket, ...args], { env: ENV });
  }
}
