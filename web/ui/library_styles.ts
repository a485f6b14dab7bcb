/** Adds a library's CSS to the page. The CSS goes into a cascade layer, so that the console's own rules always win. */
export function adoptStyles(css: string): void {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`@layer library { ${css} }`);
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
}
