// Tells the server when someone is at work on a page, and covers the page once they are signed out.

import { call, csrfToken } from "./requests.js";

const CHECK_MS = 30_000;
const CHECK_WHILE_COVERED_MS = 2_000;
const cover = /** @type {HTMLDialogElement} */ (document.getElementById("signed-out"));
let wasUsed = false;
let isSignedOut = false;
let timer = setTimeout(check, CHECK_MS);
let knownToken = csrfToken();

async function check() {
  const isBackground = !wasUsed;
  wasUsed = false;
  const session = await call("GET", cover.dataset.url ?? "", undefined, isBackground).catch(() => undefined);
  if (session) {
    isSignedOut = session.user === null;
    if (isSignedOut) {
      if (!cover.open) cover.showModal();
    } else if (String(session.user) !== cover.dataset.user) {
      // Somebody else has signed in at this browser, and the page is not theirs to see.
      location.replace("/");
    } else {
      renewCsrfTokens();
      cover.close();
    }
  }
  clearTimeout(timer);
  timer = setTimeout(check, isSignedOut ? CHECK_WHILE_COVERED_MS : CHECK_MS);
}

// Signing in changes the token that the page's forms were given. Until then they keep their own,
// by which the server knows a repeated form.
function renewCsrfTokens() {
  const token = csrfToken();
  if (!token || token === knownToken) return;
  knownToken = token;
  for (const input of document.querySelectorAll("[name=csrfmiddlewaretoken]")) input.setAttribute("value", token);
}

for (const name of ["keydown", "pointerdown", "wheel"]) {
  const noteUse = () => {
    wasUsed = true;
  };
  document.addEventListener(name, noteUse, { capture: true, passive: true });
}
// Keys pressed on the sign-in cover must not reach the page's shortcuts, and Escape must not close it.
cover.addEventListener("keydown", (event) => {
  event.stopPropagation();
  if (event.key === "Escape") event.preventDefault();
});
cover.addEventListener("close", () => isSignedOut && cover.showModal());
document.addEventListener("visibilitychange", () => document.hidden || check());
