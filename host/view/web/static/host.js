// The page's two lines to the host: commands go out by POST, and parts of the page come back as server-sent events.

import { all, one } from "./dom.js";
import { morph } from "./morph.js";
import { withToken } from "./token.js";

/**
 * @typedef {object} Frame
 * @property {number} seq how many events the host had folded
 * @property {string} title
 * @property {Record<string, string>} facts become the body's data attributes
 * @property {Record<string, string[]>} order the parts of each slot
 * @property {Record<string, string>} html the parts that have changed
 */

/** @type {EventSource | undefined} */
let stream;
let seq = Number(document.body.dataset.seq);
let retry = 0;

/** Follows the page that the address names. The first frame holds every part, so nothing is lost in between. */
export function connect() {
  stream?.close();
  clearTimeout(retry);
  // A browser keeps only six connections to a host, and a hidden tab would cost the model time for nothing.
  if (document.hidden) return;
  const brief = decodeURIComponent(location.pathname.split("/")[2] ?? "");
  stream = new EventSource(withToken("/frames", { brief }));
  stream.onmessage = (message) => draw(JSON.parse(message.data));
  stream.onerror = () => {
    one("#offline").hidden = false;
    stream?.close();
    retry = setTimeout(connect, 1000);
  };
}

/** @param {Frame} frame */
function draw(frame) {
  const focused = document.activeElement;
  for (const slot of all("[data-slot]")) fill(slot, frame.order[slot.dataset.slot] ?? [], frame.html);
  if (focused && !focused.isConnected) one("#sheet").focus({ preventScroll: true });
  for (const [name, value] of Object.entries(frame.facts)) {
    if (document.body.dataset[name] !== value) document.body.dataset[name] = value;
  }
  if (document.title !== frame.title) document.title = frame.title;
  one("#offline").hidden = true;
  seq = frame.seq;
  document.dispatchEvent(new Event("drawn"));
}

/**
 * @param {HTMLElement} slot
 * @param {string[]} ids
 * @param {Record<string, string>} html
 */
function fill(slot, ids, html) {
  for (const part of [...slot.children]) {
    if (!ids.includes(part.id)) part.remove();
  }
  ids.forEach((id, i) => {
    const old = document.getElementById(id);
    const fresh = id in html ? parse(html[id]) : null;
    if (old && fresh) morph(old, fresh);
    const part = old ?? fresh;
    if (part && slot.children[i] !== part) slot.insertBefore(part, slot.children[i] ?? null);
  });
}

/** @param {string} html */
function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content.firstElementChild;
}

/** @returns {Promise<unknown>} settled after the next frame */
export const drawn = () => new Promise((resolve) => document.addEventListener("drawn", resolve, { once: true }));

/**
 * Moves the view, and nothing else.
 * @param {string} path
 */
export async function go(path) {
  if (path !== location.pathname) history.pushState(null, "", path);
  await arrive();
}

/** Shows the page that the address now names. */
export async function arrive() {
  connect();
  await drawn();
  one("#sheet").scrollTo({ top: 0, behavior: "instant" });
  document.dispatchEvent(new Event("arrived"));
}

/**
 * @param {string} path
 * @param {BodyInit} [body]
 * @returns {Promise<any>} the host's reply. A refusal is thrown, with its HTTP status as the cause.
 */
export async function post(path, body) {
  const response = await fetch(withToken(path), { method: "POST", body }).catch(() => {
    throw new Error("The host is not answering. Start it again with fieldnote serve.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error, { cause: response.status });
  return reply;
}

/**
 * Sends a command, and waits until the page shows what came of it.
 * @param {string} name
 * @param {object} command
 * @returns {Promise<{seq: number, brief?: string}>}
 */
export async function send(name, command) {
  const reply = await post(`/api/commands/${name}`, JSON.stringify(command));
  while (seq < reply.seq) await drawn();
  return reply;
}
