// Brings an element up to date by changing only what differs, so that scroll, focus, selection and typing survive.

/** Attributes that the reader or this script sets, which the server knows nothing of. */
const ours = new Set(["open", "style", "data-here", "aria-expanded", "aria-describedby"]);

/**
 * @param {Node} old
 * @param {Node} fresh
 */
export function morph(old, fresh) {
  if (old instanceof Text && fresh instanceof Text) return morphText(old, fresh.data);
  if (!(old instanceof Element && fresh instanceof Element)) return;
  if (old instanceof HTMLTemplateElement) return old.replaceWith(fresh);
  const typing = old === document.activeElement && isEdited(old);
  morphAttributes(old, fresh);
  morphChildren(old, fresh);
  if (old.hasAttribute("data-synced") && !typing) revert(old);
}

/**
 * Appending, unlike replacing, keeps a selection inside text that is still growing.
 * @param {Text} old
 * @param {string} text
 */
function morphText(old, text) {
  if (old.data === text) return;
  if (text.startsWith(old.data)) old.appendData(text.slice(old.length));
  else old.data = text;
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function morphAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!ours.has(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (!ours.has(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function morphChildren(old, fresh) {
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    let match = next;
    while (match && !alike(match, child) && idOf(child)) match = match.nextSibling;
    if (!match || !alike(match, child)) {
      old.insertBefore(child, next);
      continue;
    }
    // Moving a node would take its focus away, so what stands before it goes instead.
    while (match.previousSibling && next !== match) {
      const gone = /** @type {ChildNode} */ (next);
      next = gone.nextSibling;
      gone.remove();
    }
    next = match.nextSibling;
    morph(match, child);
  }
  while (next) {
    const gone = next;
    next = gone.nextSibling;
    gone.remove();
  }
}

/** @param {Node} node */
const idOf = (node) => (node instanceof Element ? node.id : "");

/**
 * @param {Node} a
 * @param {Node} b
 */
const alike = (a, b) => a.nodeName === b.nodeName && idOf(a) === idOf(b);

/** @param {Element} field */
const isEdited = (field) =>
  (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) && field.value !== field.defaultValue;

/**
 * Shows the host's value in a field.
 * @param {Element} field
 */
export function revert(field) {
  if (field instanceof HTMLSelectElement) {
    for (const option of field.options) option.selected = option.defaultSelected;
  } else if (field instanceof HTMLInputElement && (field.type === "checkbox" || field.type === "radio")) {
    field.checked = field.defaultChecked;
  } else if (isEdited(field)) {
    const input = /** @type {HTMLInputElement} */ (field);
    input.value = input.defaultValue;
  }
}
