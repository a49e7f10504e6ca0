// The settings pane. A value is saved as soon as it is changed.

import { on, one } from "./dom.js";
import { send } from "./host.js";

on("click", "[data-settings]", (button) => {
  one("#settings").showModal();
  const group = document.getElementById(`settings-${button.dataset.settings}`);
  if (!group) return;
  group.setAttribute("open", "");
  one("input:not([type=checkbox]), select", group)?.focus();
});

on("change", "#settings [name]", async (field) => {
  const outcome = one("output", field.closest(".setting"));
  try {
    await send("set_setting", { key: field.name, value: field.type === "checkbox" ? String(field.checked) : field.value });
    if (field.type === "password") field.value = "";
    outcome.textContent = outcome.dataset.saved;
    field.ariaInvalid = "false";
  } catch (error) {
    outcome.textContent = /** @type {Error} */ (error).message;
    field.ariaInvalid = "true";
  }
});
