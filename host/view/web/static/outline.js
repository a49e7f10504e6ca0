// The Frame moment: editing the outline in place, and answering the planner.

import { all, fit, isEnter, on, one } from "./dom.js";
import { onRedraw, send } from "./host.js";
import { revert } from "./morph.js";

/** @typedef {{text: string, source: string}} Line */

// One change at a time, so that each names the revision that the one before it made.
let queue = Promise.resolve();

/** @param {(outline: HTMLElement) => Promise<unknown>} change */
function inTurn(change) {
  const done = queue.then(async () => {
    const outline = one("#outline[data-revision]");
    if (outline) await change(outline);
  });
  queue = done.catch(() => {});
  return done;
}

/** @param {HTMLElement} outline */
const seen = (outline) => ({ brief: outline.dataset.brief, revision: Number(outline.dataset.revision) });

/**
 * Sends the host's outline with one change made to it.
 * @param {(lines: Line[]) => unknown} change
 * @param {string} [shape]
 */
const edit = (change, shape) => inTurn((outline) => {
  const lines = all(".line", outline).map((row) => ({ text: one("textarea", row).defaultValue, source: row.dataset.source }));
  change(lines);
  return send("edit_outline", { ...seen(outline), lines: lines.filter((line) => line.text.trim()), shape: shape ?? outline.dataset.shape });
});

/** @param {Element} control */
const rowOf = (control) => all("#outline .line").indexOf(control.closest(".line"));

/** @type {WeakMap<Element, string>} the line that typing began on, which another tab may since have moved or removed */
const began = new WeakMap();
on("beforeinput", "#outline .line textarea", (field) => field.value === field.defaultValue && began.set(field, field.value));

on("change", "#outline .line textarea", async (field) => {
  const [row, text, was] = [rowOf(field), field.value, began.get(field)];
  await edit((lines) => {
    const line = [lines[row], ...lines].find((line) => line?.text === was);
    if (line) line.text = text;
    else lines.push({ text, source: "" });
  });
  if (field.value === text) revert(field);
});
on("change", "#outline .line select", (select) => {
  const [row, source] = [rowOf(select), select.value];
  return edit((lines) => (lines[row].source = source));
});
on("change", "#new-line", (field) => {
  const text = field.value;
  field.value = "";
  return text.trim() && edit((lines) => lines.push({ text, source: "" }));
});
on("keydown", "#outline textarea", (field, event) => {
  if (event.key === "Escape") revert(field);
  if (!isEnter(event)) return;
  event.preventDefault();
  field.blur();
  field.focus();
});
on("change", "[name=outline-shape]", (radio) => edit(() => {}, radio.value));
on("click", "[data-remove]", async (button) => {
  const row = rowOf(button);
  await edit((lines) => lines.splice(row, 1));
  if (!button.isConnected || button.disabled) one("#new-line")?.focus();
});
on("click", "[data-move]", async (button) => {
  const from = rowOf(button);
  const to = from + Number(button.dataset.move);
  await edit((lines) => lines.splice(to, 0, ...lines.splice(from, 1)));
  const row = all("#outline .line")[to];
  if (row) (one(`[data-move="${button.dataset.move}"]:enabled`, row) ?? one("textarea", row)).focus();
});
on("click", "[data-action=accept]", () => inTurn((outline) => send("accept", seen(outline))));

on("submit", "#clarify", (form, event) => {
  event.preventDefault();
  const reply = event.submitter?.value || form.elements.reply.value.trim();
  return reply && send("clarify", { brief: form.dataset.brief, reply });
});

onRedraw("plan", () => all("#outline textarea").forEach(fit));
