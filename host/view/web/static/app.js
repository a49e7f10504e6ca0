// Starts the page: moving between briefs, buttons that send commands, and the keys.

import "./citations.js";
import "./composer.js";
import "./outline.js";
import "./settings.js";
import { agree, all, on, one, tell } from "./dom.js";
import { arrive, connect, go, onRedraw, post, request, send } from "./host.js";

const body = document.body;

// The token is kept now, and should not be bookmarked or shared with the address.
if (location.search) history.replaceState(null, "", location.pathname);

on("click", "a[href]", (link, event) => {
  const own = link.origin === location.origin;
  if ("window" in body.dataset && (!own || link.hasAttribute("download"))) {
    event.preventDefault();
    return own ? post(`/window${link.pathname}`) : post(`/window/open?${new URLSearchParams({ url: link.href })}`);
  }
  if (!own || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  if (link.hasAttribute("download")) return download(link.href);
  if (!link.hash) return go(link.pathname);
  const target = one(link.hash);
  target.scrollIntoView();
  target.focus({ preventScroll: true });
});

on("click", "[data-copy]", async (button) => {
  if (!navigator.clipboard) throw new Error("The browser allows copying only on localhost. Export as Markdown instead.");
  // WebKit allows the write only during the click, so the text follows as a promise.
  const text = request(button.dataset.copy).then(async (response) => new Blob([await response.text()], { type: "text/plain" }));
  await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
});

/**
 * Fetches first, so that a refusal is told in words and not saved as a file.
 * @param {string} address
 */
async function download(address) {
  const response = await request(address);
  const [, encoded, plain] = response.headers.get("Content-Disposition")?.match(/filename(?:\*=utf-8''(.*)|=(.*))/) ?? [];
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(await response.blob()), download: plain ?? decodeURIComponent(encoded) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

addEventListener("popstate", arrive);
document.addEventListener("visibilitychange", connect);
document.addEventListener("arrived", () => {
  tell("");
  shelve(false);
  one(body.dataset.moment === "ask" ? "#question" : "#sheet").focus({ preventScroll: true });
});

on("click", "[data-command]", async (button) => {
  const { command, brief, line, held, large, confirm } = button.dataset;
  if (confirm && !(await agree(confirm, button.dataset.yes))) return;
  await send(command, { brief, line: line && Number(line), held: held && held === "true", large: large && large === "true" });
  if (command === "delete" && location.pathname.endsWith(brief)) await Promise.all([go("/"), search()]);
});

let searching = new AbortController();

async function search() {
  searching.abort();
  const { signal } = (searching = new AbortController());
  const [q, found] = [one("#search").value.trim(), one("#found")];
  if (!q) return void (found.hidden = true);
  await new Promise((resolve) => setTimeout(resolve, 150)); // a pause in the typing
  try {
    found.innerHTML = await (await request(`/search?${new URLSearchParams({ q })}`, { signal })).text();
    found.hidden = false;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
on("input", "#search", search);

/**
 * Opens or closes the library where the window is too narrow to keep it in sight.
 * @param {boolean} open
 */
function shelve(open) {
  body.classList.toggle("shelf-open", open);
  one("#shelve").ariaExpanded = String(open);
}
on("click", "#shelve", () => {
  shelve(true);
  one("#library a").focus();
});
on("click", "#scrim", () => shelve(false));
on("focusin", "main", (_, event) => event.target.id === "shelve" || shelve(false));

on("click", "[data-action=help]", () => one("#keys").showModal());
on("click", "[data-print]", () => print());
on("click", "dialog", (dialog, event) => event.target === dialog && dialog.close());
on("click", "body", (_, event) => {
  for (const menu of all(".menu[open]")) menu.open = one("summary", menu).contains(event.target);
});

/** @param {number} by */
function step(by) {
  const stops = all("#sheet :is(.chip, summary)");
  const from = stops.indexOf(document.activeElement);
  const top = one("#sheet").getBoundingClientRect().top;
  (from < 0 ? stops.find((stop) => stop.getBoundingClientRect().top > top) : stops[from + by])?.focus();
}

/** @type {Record<string, () => void>} the actions that are not just a click on their control */
const actions = {
  next: () => step(1),
  previous: () => step(-1),
  compose: () => one("#question").focus(),
  library() {
    shelve(true);
    one("#search").focus();
  },
};

on("keydown", "body", (_, event) => {
  if (event.metaKey || event.ctrlKey || event.altKey || event.isComposing || one("dialog[open]")) return;
  const typing = event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  if (event.key === "Escape") {
    for (const menu of all(".menu[open]")) menu.open = false;
    if (typing || body.classList.contains("shelf-open")) one("#sheet").focus({ preventScroll: true });
  }
  const action = !typing && all("#keys kbd").find((key) => key.textContent === event.key)?.dataset.does;
  if (!action) return;
  event.preventDefault();
  if (action in actions) return actions[action]();
  const control = one(`[data-action=${action}]`);
  control?.focus();
  control?.click();
});

/** Marks the outline's entry for the section being read. */
function markPlace() {
  const links = all("#contents a");
  const eye = Math.min(one("#sheet").scrollTop, innerHeight / 3);
  const here = links.findLast((link) => one(link.hash)?.getBoundingClientRect().top < eye) ?? links[0];
  for (const link of links) link.toggleAttribute("data-here", link === here);
}
one("#sheet").addEventListener("scroll", markPlace, { passive: true });
onRedraw("contents", () => one("#contents [data-here]") || markPlace());

connect();
