// Sends dropped or chosen files, with progress. Several go as one stream, with a list of their paths.

import { find } from "./dom.js";

/** @typedef {{ path: string, file: File }} Chosen */

const form = /** @type {HTMLFormElement} */ (find("form.drop"));
const bar = /** @type {HTMLProgressElement} */ (find("progress", form));
const status = find("[role=status]", form);

/** @param {FileSystemEntry} entry @returns {Promise<Chosen[]>} */
async function filesIn(entry) {
  if (entry.isFile) {
    const source = /** @type {FileSystemFileEntry} */ (entry);
    return [
      { path: entry.fullPath.slice(1), file: await new Promise((resolve, reject) => source.file(resolve, reject)) },
    ];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {Chosen[][]} */
  const found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return found.flat();
    found.push(...(await Promise.all(some.map(filesIn))));
  }
}

/** @param {string} message */
function stop(message) {
  bar.hidden = true;
  status.textContent = message;
  form.reset();
}

/** @param {Chosen[]} chosen */
function send(chosen) {
  const [first] = chosen;
  if (!bar.hidden) return;
  if (!first) return stop("There are no files in that.");
  const alone = chosen.length === 1 && !first.path.includes("/");
  // A Blob only refers to its files, so even a large folder takes no memory.
  const content = new Blob(chosen.map(({ file }) => file));
  if (content.size > Number(form.dataset.limit)) return stop("That is over the limit. Split it, or pack it as a ZIP.");
  if (alone && !content.size) return stop("That file is empty.");
  const body = new FormData(form);
  body.set("files", content, alone ? first.path : "folder");
  if (!alone) body.set("listing", JSON.stringify(chosen.map(({ path, file }) => [path, file.size])));
  const request = new XMLHttpRequest();
  request.upload.addEventListener("progress", ({ loaded, total }) => {
    bar.value = loaded / total;
    status.textContent = loaded < total ? `Uploading… ${Math.floor(bar.value * 100)}%` : "Reading…";
  });
  request.addEventListener("loadend", () => {
    if (request.status === 200) location.assign(request.responseURL);
    else stop("The upload did not get through. Reload the page, and try again.");
  });
  bar.hidden = false;
  request.open("POST", location.href);
  request.send(body);
}

form.addEventListener("change", ({ target }) => {
  const files = target instanceof HTMLInputElement ? [...(target.files ?? [])] : [];
  send(files.map((file) => ({ path: file.webkitRelativePath || file.name, file })));
});
// The whole page takes the drop: a near miss would otherwise open the file in the browser.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("over");
});
document.addEventListener("dragleave", () => form.classList.remove("over"));
document.addEventListener("drop", async (event) => {
  event.preventDefault();
  form.classList.remove("over");
  const items = [...(event.dataTransfer?.items ?? [])].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesIn(entry) : file ? [{ path: file.name, file }] : [];
  });
  try {
    send((await Promise.all(items)).flat());
  } catch {
    stop("That folder could not be read. Pack it as a ZIP, and drop that.");
  }
});
