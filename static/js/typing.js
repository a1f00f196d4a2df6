/** Follows a form as it is filled in. */

const PAUSE_MS = 200;

/**
 * Calls `onEdit` at each edit, including any made before this script arrived, and `onPause` when typing stops.
 * @param {HTMLFormElement} form @param {() => void} onPause @param {(field: Element) => void} [onEdit]
 */
export function followEdits(form, onPause, onEdit) {
  let timer = 0;
  /** @param {Element} field */
  const edited = (field) => {
    onEdit?.(field);
    clearTimeout(timer);
    timer = setTimeout(onPause, PAUSE_MS);
  };
  form.addEventListener("input", ({ target }) => target instanceof Element && edited(target));
  const untouched = /** @type {HTMLFormElement} */ (form.cloneNode(true));
  untouched.reset();
  const [now, before] = [new FormData(form), new FormData(untouched)];
  for (const field of form.querySelectorAll("[name]")) {
    const name = field.getAttribute("name") ?? "";
    if (String(now.getAll(name)) !== String(before.getAll(name))) edited(field);
  }
}
