// Live progress for every `jobs/progress.html` on the page.

/** @typedef {{is_over: boolean, progress: number, message: string}} JobStatus */

const POLL_MS = 700;
// Polling must not keep an unattended session alive.
const BACKGROUND = { "X-Background": "1" };
let isTyping = false;

/** @param {HTMLElement} box */
async function follow(box) {
  const url = box.dataset.job ?? "";
  const bar = /** @type {HTMLProgressElement} */ (box.querySelector("progress"));
  const words = /** @type {HTMLElement} */ (box.querySelector("[role=status]"));
  const cancel = /** @type {HTMLButtonElement} */ (box.querySelector("button"));
  cancel.addEventListener("click", async () => {
    cancel.disabled = true;
    const request = { method: "POST", headers: { "X-CSRFToken": box.dataset.csrf ?? "" } };
    const response = await fetch(`${url}cancel/`, request).catch(() => null);
    cancel.disabled = Boolean(response?.ok);
  });

  for (;;) {
    const response = await fetch(url, { headers: BACKGROUND }).catch(() => null);
    if (response?.ok) {
      /** @type {JobStatus} */
      const job = await response.json();
      if (words.textContent !== job.message) words.textContent = job.message;
      if (job.progress > 0) bar.value = job.progress;
      if (job.is_over) {
        bar.hidden = cancel.hidden = true;
        // A reload would throw away what is being typed into a form.
        if (!isTyping && !history.state?.reloadedFor?.includes(url)) reload(url);
        return;
      }
    } else {
      words.textContent = "The server is not answering. Trying again…";
    }
    await new Promise((resume) => setTimeout(resume, response?.ok ? POLL_MS : 5 * POLL_MS));
  }
}

/**
 * Reloads once for each job, so that a page that shows a finished job does not reload for ever.
 * @param {string} url
 */
function reload(url) {
  history.replaceState({ reloadedFor: [...(history.state?.reloadedFor ?? []), url] }, "");
  location.reload();
}

document.addEventListener("input", () => {
  isTyping = true;
});
for (const box of document.querySelectorAll("[data-job]")) follow(/** @type {HTMLElement} */ (box));
