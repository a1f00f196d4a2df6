// As a form is edited, posts it with `preview` set, and shows the server's answer beside it.

import { followEdits } from "./typing.js";

const PAUSE_MS = 200;

/** @param {HTMLFormElement} form */
function watch(form) {
  const target = document.getElementById(form.dataset.preview ?? "");
  let timer = 0;
  let latest = 0;

  async function refresh() {
    const turn = ++latest;
    const body = new FormData(form);
    body.set("preview", "1");
    const reply = await fetch(location.href, { method: "POST", body, redirect: "manual" }).catch(() => null);
    const html = reply?.ok ? await reply.text() : null;
    if (target && html !== null && turn === latest) target.innerHTML = html;
  }

  followEdits(form, () => {
    clearTimeout(timer);
    timer = window.setTimeout(refresh, PAUSE_MS);
  });
}

for (const form of document.forms) {
  if (form.dataset.preview) watch(form);
}
