/** Adds a library's CSS with its code, in a layer, so that our own rules win whatever their order. */
export function adoptStyles(css: string): void {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`@layer library { ${css} }`);
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
}
