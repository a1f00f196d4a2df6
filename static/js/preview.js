// Redraws an import's preview as soon as a column is corrected.
const form = document.querySelector("form[data-preview]");
const update = form?.querySelector("button[name=preview]");

if (form instanceof HTMLFormElement && update instanceof HTMLButtonElement) {
  // Arrow keys change a closed list at every press, and reloading would take the focus away.
  let byKeyboard = false;
  form.addEventListener("keydown", () => {
    byKeyboard = true;
  });
  form.addEventListener("pointerdown", () => {
    byKeyboard = false;
  });
  form.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLSelectElement && target.name !== "whose" && !byKeyboard) {
      form.requestSubmit(update);
    }
  });
}
