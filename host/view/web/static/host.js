// The page's two lines to the host: commands go out by POST, and parts of the page come back as server-sent events.

import { all, one } from "./dom.js";
import { morph } from "./morph.js";
import { withToken } from "./token.js";

/**
 * @typedef {object} Frame
 * @property {number} seq how many events the host had folded
 * @property {Shell} [shell] if it has changed
 * @property {Record<string, string>} html the parts that have changed
 *
 * @typedef {object} Shell
 * @property {string} title
 * @property {Record<string, string>} facts become the body's data attributes
 * @property {Record<string, string[]>} order the parts of each slot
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
  /** @type {Map<string, Element>} */
  const added = new Map();
  for (const [id, html] of Object.entries(frame.html)) {
    const old = document.getElementById(id);
    if (old) morph(old, parse(html));
    else added.set(id, parse(html));
  }
  if (frame.shell) arrange(frame.shell, added);
  if (focused && !focused.isConnected) one("#sheet").focus({ preventScroll: true });
  seq = frame.seq;
  document.dispatchEvent(new CustomEvent("drawn", { detail: frame }));
}

/**
 * @param {Shell} shell
 * @param {Map<string, Element>} added the parts that are not on the page yet
 */
function arrange(shell, added) {
  for (const slot of all("[data-slot]")) {
    const ids = shell.order[slot.dataset.slot] ?? [];
    for (const part of [...slot.children]) {
      if (!ids.includes(part.id)) part.remove();
    }
    ids.forEach((id, i) => {
      const part = added.get(id) ?? document.getElementById(id);
      if (slot.children[i] !== part) slot.insertBefore(part, slot.children[i] ?? null);
    });
  }
  for (const [name, value] of Object.entries(shell.facts)) {
    if (document.body.dataset[name] !== value) document.body.dataset[name] = value;
  }
  if (document.title !== shell.title) document.title = shell.title;
  one("#offline").hidden = true; // a connection's first frame has a shell
}

/**
 * Acts after each frame that changes the shell or one kind of part, and so not after each token.
 * @param {string} prefix of the part's id
 * @param {() => unknown} act
 */
export function onRedraw(prefix, act) {
  document.addEventListener("drawn", (/** @type {any} */ { detail }) => {
    if (detail.shell || Object.keys(detail.html).some((id) => id.startsWith(prefix))) act();
  });
}

const template = document.createElement("template");

/** @param {string} html */
function parse(html) {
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
 * @param {string} address
 * @param {RequestInit} [options]
 * @returns {Promise<Response>} A refusal is thrown, with its HTTP status as the cause.
 */
export async function request(address, options) {
  const response = await fetch(withToken(address), options).catch(() => {
    throw new Error("The host is not answering. Start it again with fieldnote serve.");
  });
  if (!response.ok) throw new Error((await response.json()).error, { cause: response.status });
  return response;
}

/**
 * @param {string} path
 * @param {BodyInit} [body]
 * @returns {Promise<any>} the host's reply
 */
export const post = async (path, body) => (await request(path, { method: "POST", body })).json();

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
