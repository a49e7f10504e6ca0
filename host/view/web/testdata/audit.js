// Lists what would keep a reader from the page as it is now drawn: faint text, sideways scrolling, repeated ids, skipped headings.
(() => {
  const faults = [];
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

  /** @param {string[]} colours painted one over another */
  function luminance(colours) {
    for (const colour of colours) {
      pen.fillStyle = colour;
      pen.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => ((v /= 255) <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  }

  const shown = [...document.querySelectorAll("body *")].filter((element) => element.checkVisibility());
  for (const element of shown) {
    const words = element.matches("input, textarea, select") || [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
    if (!words) continue;
    const grounds = [];
    for (let under = element; under; under = under.parentElement) grounds.unshift(getComputedStyle(under).backgroundColor);
    if (element.matches("[type=checkbox], [type=radio]")) continue;
    const [ground, ink] = [luminance(grounds), luminance([...grounds, getComputedStyle(element).color])];
    const ratio = Math.max(ground, ink) / Math.min(ground, ink);
    if (ratio < 4.5) faults.push(`contrast ${ratio.toFixed(2)}: ${element.outerHTML.slice(0, 100)}`);
  }

  for (const box of document.querySelectorAll("html, #top, #sheet, #dock, dialog[open]")) {
    if (box.scrollWidth > box.clientWidth) faults.push(`${box.id || box.tagName} scrolls sideways`);
  }

  const ids = [...document.querySelectorAll("[id]")].map((element) => element.id);
  faults.push(...ids.filter((id, i) => ids.indexOf(id) !== i).map((id) => `id ${id} is repeated`));

  let level = 0;
  for (const heading of shown.filter((element) => element.matches("main :is(h1, h2, h3)"))) {
    if (Number(heading.tagName[1]) > level + 1) faults.push(`heading skips a level: ${heading.textContent}`);
    level = Number(heading.tagName[1]);
  }
  return faults.join("\n");
})();
