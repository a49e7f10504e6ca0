// The composer: the question, its attachments, and a switch for each source.

import { agree, all, askPassword, fit, isEnter, on, one, tell } from "./dom.js";
import { go, onRedraw, post, send } from "./host.js";
import { revert } from "./morph.js";

/** @typedef {{digest: string, name: string, media_type: string, size: number}} Attachment */

const form = one("#composer");
const question = one("#question");
const facts = document.body.dataset;
const [busy, locked] = [409, 423];

/** @type {Map<Element, Promise<Attachment | undefined>>} */
const attachments = new Map();
/** @type {Promise<unknown>} */
let unlocking = Promise.resolve();
let asking = false;

async function ask() {
  const text = question.value.trim();
  if (!text) return question.focus();
  const files = await Promise.all(attachments.values());
  if (files.includes(undefined)) return; // one has just been refused, and the reader has been told why
  const sources = all("[name=source]:checked", form).map((box) => box.value);
  // A question without sources would leave the choice to the host, which is not what the switches show.
  if (files.length > 0 || facts.follow) sources.push("documents");
  if (sources.length === 0) return tell("Switch on a source, or attach a file.");
  const command = {
    question: text,
    shape: form.elements.shape.value,
    depth: form.elements.depth.value,
    sources,
    attachments: files,
    follow: facts.follow,
    review: true,
  };
  const reply = await send("ask", command).catch(async (error) => {
    if (error.cause !== busy) throw error;
    if (await agree("A brief is still running. Stop it and ask this instead?", "Stop it and ask")) {
      return send("ask", { ...command, replace: true });
    }
  });
  if (!reply) return;
  clear(text);
  if (command.follow) all(".head h2").at(-1)?.scrollIntoView();
  else await go(`/brief/${reply.brief}`);
  one("#sheet").focus({ preventScroll: true });
}

/** @param {string} asked what was sent; anything typed since then stays */
function clear(asked) {
  if (question.value.trim() === asked) question.value = "";
  for (const chip of attachments.keys()) chip.remove();
  attachments.clear();
  all("[name=source]", form).forEach(revert);
  one("#privacy").hidden = true;
  rest();
}

/** Folds the composer to one line, unless something is waiting in it. */
function rest() {
  form.classList.toggle("open", question.value !== "" || attachments.size > 0);
  fit(question);
}

/** Private text and the web meet only if the reader switches the web on afterwards. */
function keepPrivate() {
  for (const box of all("[name=source][data-outbound]:checked", form)) {
    box.checked = false;
    one("#privacy").hidden = false;
  }
}

/**
 * @param {string} name
 * @param {Promise<Attachment>} stored
 */
function attach(name, stored) {
  const chip = one("#attachment").content.firstElementChild.cloneNode(true);
  one("span", chip).textContent = name;
  one("button", chip).ariaLabel = `Remove ${name}`;
  one("#attachments").append(chip);
  form.classList.add("open");
  keepPrivate();
  // One at a time, as each may ask for its password.
  const ready = unlocking.then(() => stored).then(unlock).catch((error) => void tell(error.message));
  attachments.set(chip, (unlocking = ready));
  ready.then((attachment) => (attachment ? chip.classList.remove("pending") : detach(chip)));
}

/**
 * @param {Attachment} attachment
 * @param {string} [password]
 * @returns {Promise<Attachment | undefined>} nothing if it is encrypted and the reader gives up
 */
function unlock(attachment, password = "") {
  return post("/api/attachments/unlock", JSON.stringify({ ...attachment, password })).catch(async (error) => {
    if (error.cause !== locked) throw error;
    const next = await askPassword(password ? `That password does not open ${attachment.name}.` : `${attachment.name} needs its password.`);
    return next === undefined ? undefined : unlock(attachment, next);
  });
}

/** @param {Element} chip */
function detach(chip) {
  attachments.delete(chip);
  chip.remove();
}

/** @param {Iterable<File>} files */
function upload(files) {
  tell("");
  for (const file of files) attach(file.name, post(`/api/attachments?${new URLSearchParams({ name: file.name })}`, file));
}

/** Says what the chosen shape does, and how long each depth of it takes. */
function describe() {
  const shape = one("[name=shape]:checked", form);
  for (const option of form.elements.depth.options) {
    const label = [option.dataset.name, option.dataset[shape.value]].filter(Boolean).join(" · ");
    if (option.label !== label) option.label = label;
  }
  if (one("#about").textContent !== shape.dataset.about) one("#about").textContent = shape.dataset.about;
  if (question.placeholder !== facts.prompt) question.placeholder = question.ariaLabel = facts.prompt;
}

on("submit", "#composer", async (_, event) => {
  event.preventDefault();
  if (asking) return;
  asking = true;
  tell("");
  await ask().finally(() => (asking = false));
});
on("keydown", "#question", (_, event) => {
  if (!isEnter(event)) return;
  event.preventDefault();
  form.requestSubmit();
});
on("input", "textarea", fit);
on("change", "#composer", describe);
on("change", "[name=source]", (box) => {
  one("#privacy").hidden = true;
  if (box.checked && "private" in box.dataset) keepPrivate();
});
on("click", "[data-suggest]", (button) => {
  question.value = button.dataset.suggest;
  one(`[name=shape][value=${button.dataset.shape}]`, form).click();
  fit(question);
  question.focus();
});

on("focusin", "#composer", () => form.classList.add("open"));
on("click", "#sheet", rest);
document.addEventListener("arrived", rest);

on("click", "#attach", async () => {
  if (!("window" in facts)) return one("#files").click();
  for (const stored of await post("/window/attach")) attach(stored.name, Promise.resolve(stored));
});
on("change", "#files", (input) => {
  upload(input.files);
  input.value = "";
});
on("click", "#attachments button", (button) => {
  detach(button.parentElement);
  question.focus();
});
on("paste", "body", (_, event) => {
  // Word processors put a picture of the text beside the text itself.
  if (event.clipboardData.files.length === 0 || event.clipboardData.types.includes("text/rtf")) return;
  event.preventDefault();
  upload(event.clipboardData.files);
});
on("dragover", "body", (body, event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  body.classList.add("dropping");
});
on("dragleave", "body", (body, event) => event.relatedTarget || body.classList.remove("dropping"));
on("drop", "body", (body, event) => {
  body.classList.remove("dropping");
  if (event.dataTransfer.files.length === 0) return;
  event.preventDefault();
  upload(event.dataTransfer.files);
});

// Another page brings its own switches, which know nothing of what is attached here.
let switches = one("#composer .sources");
onRedraw("effort", () => {
  describe();
  if (switches.isConnected) return;
  switches = one("#composer .sources");
  one("#privacy").hidden = true;
  if (attachments.size > 0) keepPrivate();
});
describe();
