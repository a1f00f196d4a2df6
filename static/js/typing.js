/** Following a form as it is filled in. */

/**
 * Calls `onEdit` at each edit, and at once for any made before this script arrived.
 * @param {HTMLFormElement} form
 * @param {(field: Element) => void} onEdit
 */
export function followEdits(form, onEdit) {
  form.addEventListener("input", ({ target }) => target instanceof Element && onEdit(target));
  const untouched = /** @type {HTMLFormElement} */ (form.cloneNode(true));
  untouched.reset();
  const [now, before] = [new FormData(form), new FormData(untouched)];
  for (const field of form.querySelectorAll("[name]")) {
    const name = field.getAttribute("name") ?? "";
    if (String(now.getAll(name)) !== String(before.getAll(name))) onEdit(field);
  }
}
