// As a form is edited, posts it with `preview` set, and shows the server's answer beside it.

import { followEdits } from "./typing.js";

for (const form of document.forms) {
  const target = document.getElementById(form.dataset.preview ?? "");
  if (!target) continue;
  let latest = 0;
  followEdits(form, async () => {
    const turn = ++latest;
    const body = new FormData(form);
    body.set("preview", "1");
    const reply = await fetch(location.href, { method: "POST", body, redirect: "manual" }).catch(() => null);
    const html = reply?.ok ? await reply.text() : null;
    if (html !== null && turn === latest) target.innerHTML = html;
  });
}
