/** A link or form with data-download shows that its file is being made, which a browser alone does not. */

import { element } from "./dom.js";

const KEPT_MILLISECONDS = 60_000;
let isBusy = false;

/** @param {string} address @param {Element} source */
async function download(address, source) {
  if (isBusy) return;
  isBusy = true;
  document.querySelector(".downloading")?.remove();
  const words = "Making the file. A large study takes a while: keep this page open. ";
  const bar = element("progress", { "aria-label": "Making the file" });
  const status = element("p", { class: "notice downloading", role: "status" }, words, bar);
  (source.closest(".heading") ?? source).after(status);
  try {
    const response = await fetch(address);
    const name = fileName(response.headers.get("Content-Disposition") ?? "");
    if (name) save(await response.blob(), name);
    // Anything else is a page, which says what is wrong or asks the reader to sign in.
    else location.assign(address);
    status.remove();
  } catch {
    status.classList.add("error");
    status.textContent = "The download failed. Check your connection, and try again.";
  } finally {
    isBusy = false;
  }
}

/** @param {string} disposition */
function fileName(disposition) {
  const encoded = /filename\*=utf-8''(.+)/.exec(disposition)?.[1];
  return encoded ? decodeURIComponent(encoded) : /filename="(.+)"/.exec(disposition)?.[1];
}

/** @param {Blob} content @param {string} name */
function save(content, name) {
  const href = URL.createObjectURL(content);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLISECONDS);
}

for (const source of document.querySelectorAll("[data-download]")) {
  const isForm = source instanceof HTMLFormElement;
  source.addEventListener(isForm ? "submit" : "click", (event) => {
    event.preventDefault();
    const fields = isForm && [...new FormData(source)].map(([name, value]) => [name, String(value)]);
    download(fields ? `?${new URLSearchParams(fields)}` : (source.getAttribute("href") ?? ""), source);
  });
}
