// A double click, or Enter pressed twice, sends a form once. The server also knows a repeat when it gets one.

// A form that downloads a file leaves its page in place, and must work again afterwards.
const REPEAT_MS = 3000;
let last = { entries: "", at: 0 };

// The second click can land on the next page, where another button may lie under the pointer.
document.addEventListener("click", (event) => {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  if (event.detail > 1 && button?.type === "submit" && button.form?.getAttribute("method") === "post") {
    event.preventDefault();
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || !(form instanceof HTMLFormElement) || form.getAttribute("method") !== "post") return;
  const address = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const entries = JSON.stringify([address, ...new FormData(form, event.submitter)]);
  if (entries === last.entries && event.timeStamp - last.at < REPEAT_MS) event.preventDefault();
  else last = { entries, at: event.timeStamp };
});
