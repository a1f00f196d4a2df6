// On the form for a new model, only the fields of the chosen kind are shown.

function showChosenKind() {
  const kind = document.querySelector('[name="kind"]:checked')?.getAttribute("value");
  for (const fields of document.querySelectorAll("[data-kinds]")) {
    fields.toggleAttribute("hidden", !fields.matches(`[data-kinds~="${kind}"]`));
  }
}

document.addEventListener("change", showChosenKind);
window.addEventListener("pageshow", showChosenKind);
showChosenKind();
