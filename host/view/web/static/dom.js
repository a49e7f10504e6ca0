// Small helpers over the document, and the two ways that the page speaks to the reader.

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {any}
 */
export const one = (selector, within = document) => within.querySelector(selector);

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {any[]}
 */
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/**
 * Listens for an event on whatever matches selector, now or later. A handler's failure is told to the reader.
 * @param {string} type
 * @param {string} selector
 * @param {(element: any, event: any) => unknown} handle
 */
export function on(type, selector, handle) {
  document.addEventListener(type, async (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    try {
      if (element) await handle(element, event);
    } catch (error) {
      tell(/** @type {Error} */ (error).message);
    }
  });
}

/**
 * Shows a problem just above the composer; empty text takes it away.
 * @param {string} text
 */
export function tell(text) {
  one("#problem").textContent = text;
}

/**
 * Asks before something that cannot be undone.
 * @param {string} question
 * @param {string} yes the label of the button that agrees
 * @returns {Promise<boolean>}
 */
export function agree(question, yes) {
  const dialog = one("#confirm");
  one("#confirm-question").textContent = question;
  one("[value=yes]", dialog).textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  one("#password:not([hidden]), [value=no]", dialog).focus();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

/**
 * @param {string} question
 * @returns {Promise<string | undefined>} nothing if the reader cancels
 */
export async function askPassword(question) {
  const field = one("#password");
  field.hidden = false;
  const password = (await agree(question, "Open it")) ? field.value : undefined;
  [field.hidden, field.value] = [true, ""];
  return password;
}

/**
 * Makes a textarea as tall as its text.
 * @param {HTMLTextAreaElement} field
 */
export function fit(field) {
  if (CSS.supports("field-sizing", "content")) return;
  field.style.height = "auto";
  field.style.height = `${field.scrollHeight}px`;
}

/**
 * Enter also ends a composition in an input method, and must then do nothing else.
 * @param {KeyboardEvent} event
 */
export const isEnter = (event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229;
