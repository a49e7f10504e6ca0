// The card that shows a chip's passage, and the viewer that shows its page.

import { on, one } from "./dom.js";
import { withToken } from "./token.js";

const card = one("#card");
const viewer = one("#viewer");
/** Long enough for the pointer to cross from a chip to its card. */
const grace = 250;

/** @type {HTMLElement | null} */
let chip = null;
let pinned = false;
let returning = false;
let timer = 0;

/** @param {Element} of a chip */
const passage = (of) => one("template", of).content.cloneNode(true);

/** @param {HTMLElement} next */
function show(next) {
  clearTimeout(timer);
  if (next === chip) return;
  hide();
  chip = next;
  chip.ariaExpanded = "true";
  chip.setAttribute("aria-describedby", "card");
  card.replaceChildren(passage(chip));
  card.hidden = false;
  place();
  const [quote, support] = [one("blockquote", card), one("mark", card)];
  if (support) quote.scrollTop = support.offsetTop - quote.offsetTop - 48;
  if (quote && quote.scrollHeight > quote.clientHeight) quote.tabIndex = 0;
}

function hide() {
  clearTimeout(timer);
  if (!chip) return;
  if (card.contains(document.activeElement)) {
    returning = true;
    chip.focus();
    returning = false;
  }
  chip.ariaExpanded = "false";
  chip.removeAttribute("aria-describedby");
  [chip, pinned, card.hidden] = [null, false, true];
}

/** Puts the card under its chip, or above its sentence if there is more room there, and always inside the window. */
function place() {
  if (!chip) return;
  const gap = 10;
  const [at, sheet] = [chip.getBoundingClientRect(), one("#sheet").getBoundingClientRect()];
  if (!chip.isConnected || at.bottom < sheet.top || at.top > sheet.bottom) return hide();
  const { offsetWidth: width, offsetHeight: height } = card;
  const below = at.bottom + gap + height < sheet.bottom || at.top < innerHeight - at.bottom;
  const sentence = (chip.closest(".sentence") ?? chip).getBoundingClientRect();
  const top = below ? at.bottom + gap : sentence.top - gap - height;
  const left = at.left + at.width / 2 - width / 2;
  card.style.top = `${Math.max(gap, Math.min(top, innerHeight - height - gap))}px`;
  card.style.left = `${Math.max(sheet.left + gap, Math.min(left, innerWidth - width - gap))}px`;
}

/** @param {HTMLElement} of a chip that cites a page or a picture */
function view(of) {
  hide();
  one("#viewer-passage").replaceChildren(passage(of));
  const [image, missing] = [one("img", viewer), one("#viewer-missing")];
  image.hidden = missing.hidden = true;
  image.onload = () => (image.hidden = false);
  image.onerror = () => (missing.hidden = false);
  image.alt = of.dataset.alt;
  image.src = withToken(of.dataset.page);
  viewer.showModal();
}

/**
 * @param {() => void} act
 * @param {number} delay
 */
function soon(act, delay) {
  clearTimeout(timer);
  timer = setTimeout(act, delay);
}

on("pointerover", ".chip", (over, event) => event.pointerType === "mouse" && soon(() => show(over), chip ? 120 : 60));
on("pointerover", "#card", () => clearTimeout(timer));
on("pointerout", ".chip, #card", (_, event) => event.pointerType === "mouse" && soon(() => pinned || hide(), grace));
on("focusin", "body", (_, { target }) => {
  if (returning || card.contains(target)) return;
  if (target.matches(".chip:focus-visible")) show(target);
  else if (target !== chip) hide();
});
on("click", "body", (_, event) => {
  const clicked = event.target.closest(".chip");
  if (event.target.closest("#card [data-view]") && chip) return view(chip);
  if (!clicked) return card.contains(event.target) || hide();
  if (clicked.dataset.page) return view(clicked);
  show(clicked);
  pinned = true;
  if (event.detail === 0) card.focus(); // by keyboard, so that its link can be reached
});
on("keydown", "body", (_, event) => {
  if (event.key === "Escape") return hide();
  if (event.key !== "Tab" || !card.contains(event.target)) return;
  const last = [card, ...card.querySelectorAll("a, button, [tabindex]")].at(-1);
  if (event.shiftKey || event.target === last) hide(); // Tab then goes on from the chip
});
one("#sheet").addEventListener("scroll", place, { passive: true });
addEventListener("resize", place);
document.addEventListener("drawn", place);
