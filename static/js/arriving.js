// Redraws the element "arriving" while a job adds to it: trials, or the draws of a learning curve.

const PAUSE_MS = 3000;

async function redraw() {
  // Polling must not keep an unattended session alive.
  const response = await fetch(location.href, { headers: { "X-Background": "1" } }).catch(() => null);
  if (response?.ok) {
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("arriving");
    const shown = document.getElementById("arriving");
    if (fresh && shown && !shown.contains(document.activeElement) && fresh.innerHTML !== shown.innerHTML) {
      shown.replaceChildren(...fresh.childNodes);
    }
  }
  setTimeout(redraw, PAUSE_MS);
}

setTimeout(redraw, PAUSE_MS);
