/** The dialogs of the editor and adjudication screens. */

import { element } from "../dom.js";

/** Gives the value of the button that closed it. @param {string} title @param {...Child} content @returns {Promise<string>} */
export function openDialog(title, ...content) {
  const form = element("form", { method: "dialog" }, element("h2", {}, title), ...content);
  const dialog = element("dialog", { class: "asking", "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    const end = (/** @type {string} */ value) => {
      dialog.close();
      dialog.remove();
      resolve(value);
    };
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      end(event.submitter?.getAttribute("value") ?? "");
    });
    dialog.addEventListener("close", () => end(""));
  });
}

/** Asks for a choice in a dialog that cannot be dismissed. @param {string} title @param {string} words @param {string[]} choices @param {...Node} details */
export async function choose(title, words, choices, ...details) {
  for (;;) {
    const buttons = choices.map((choice, index) => element("button", { value: `${index}` }, choice));
    // The focus starts on the words, so that a key meant for the note chooses nothing.
    const explanation = element("p", { tabindex: "-1", autofocus: true }, words);
    const chosen = await openDialog(title, explanation, ...details, element("div", { class: "row" }, ...buttons));
    if (chosen) return Number(chosen);
  }
}

/**
 * Asks for a line or two. Enter confirms; the answer is undefined if the user backs out.
 * @param {{title: string, label: string, confirm: string, about?: string, value?: string, required?: boolean,
 *   usual?: string[], option?: string}} question
 *   `usual` are answers that take one click; `option` labels a tick box.
 */
export async function askFor({ title, label, confirm, about, value = "", required, usual = [], option }) {
  const ok = element("button", { class: "primary", value: "ok" }, confirm);
  const box = element("input", { type: "checkbox" });
  /** @param {KeyboardEvent} event */
  const keydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    ok.click();
  };
  box.addEventListener("keydown", keydown);
  // Some browsers send what is typed to a spelling service.
  const settings = { rows: "3", maxlength: "2000", spellcheck: "false", autocomplete: "off", autofocus: true };
  const field = element("textarea", { ...settings, id: "asked", required, keydown }, value);
  field.setSelectionRange(value.length, value.length);
  const shortcuts = usual.map((one) => element("button", { value: one, formnovalidate: true }, one));
  const closed = await openDialog(
    title,
    !!about && element("p", { class: "muted" }, about),
    usual.length > 0 && element("p", { class: "row" }, ...shortcuts),
    element("div", { class: "field" }, element("label", { for: "asked" }, label), field),
    !!option && element("p", {}, element("label", {}, box, ` ${option}`)),
    element("div", { class: "row" }, ok, element("button", { value: "", formnovalidate: true }, "Cancel")),
  );
  if (!closed) return undefined;
  const words = field.value.toWellFormed().replaceAll("\0", " ").trim();
  return { words: closed === "ok" ? words : closed, isTicked: box.checked };
}
