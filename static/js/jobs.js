// Live progress for every `jobs/progress.html` on the page.

import { find } from "./dom.js";
import { call } from "./requests.js";

const POLL_MS = 700;
let isTyping = false;

/** @param {HTMLElement} box */
async function follow(box) {
  const url = box.dataset.job ?? "";
  const bar = /** @type {HTMLProgressElement} */ (box.querySelector("progress"));
  const [words, cancel] = [find("[role=status]", box), find("button", box)];
  cancel.addEventListener("click", () => {
    cancel.toggleAttribute("disabled", true);
    call("POST", `${url}cancel/`).catch(() => cancel.removeAttribute("disabled"));
  });

  for (;;) {
    const job = await call("GET", url, undefined, true).catch(() => undefined);
    const message = job ? job.message : "The server is not answering. Trying again…";
    if (words.textContent !== message) words.textContent = message;
    if (job?.progress > 0) bar.value = job.progress;
    if (job?.is_over) break;
    await new Promise((resume) => setTimeout(resume, job ? POLL_MS : 5 * POLL_MS));
  }
  bar.hidden = cancel.hidden = true;
  // A reload would throw away what is being typed. It happens once for each job, or it would never stop.
  const reloadedFor = history.state?.reloadedFor ?? [];
  if (isTyping || reloadedFor.includes(url)) return;
  history.replaceState({ reloadedFor: [...reloadedFor, url] }, "");
  location.reload();
}

document.addEventListener("input", () => {
  isTyping = true;
});
for (const box of document.querySelectorAll("[data-job]")) follow(/** @type {HTMLElement} */ (box));
