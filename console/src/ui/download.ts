/** Saves what a URL gives, without leaving the page. */
export function download(href: string): void {
  Object.assign(document.createElement('a'), { href, download: '' }).click();
}
