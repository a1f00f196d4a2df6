// Redraws an import's preview as soon as a column is corrected.

import { find } from "./dom.js";

const form = /** @type {HTMLFormElement} */ (find("form[data-preview]"));
const update = /** @type {HTMLElement | null} */ (form.querySelector("button[name=preview]"));
// Arrow keys change a closed list at every press, and reloading would take the focus away.
let byKeyboard = false;
for (const type of ["keydown", "pointerdown"]) {
  form.addEventListener(type, () => {
    byKeyboard = type === "keydown";
  });
}
form.addEventListener("change", ({ target }) => {
  if (update && target instanceof HTMLSelectElement && target.name !== "whose" && !byKeyboard)
    form.requestSubmit(update);
});
