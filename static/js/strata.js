// Adds a stratum to the new-batch form, above a final "all remaining notes".

const list = document.getElementById("strata");
const blank = document.getElementById("blank-stratum");
const total = document.getElementById("id_strata-TOTAL_FORMS");

/** The server reads strata in the order of their numbers. @param {Element} strata */
function renumber(strata) {
  for (const [place, stratum] of [...strata.children].entries()) {
    for (const element of stratum.querySelectorAll("*")) {
      for (const name of ["name", "id", "for", "aria-describedby"]) {
        const value = element.getAttribute(name);
        if (value) element.setAttribute(name, value.replace(/strata-(\d+|__prefix__)-/g, `strata-${place}-`));
      }
    }
  }
}

document.getElementById("add-stratum")?.addEventListener("click", () => {
  if (!list || !(blank instanceof HTMLTemplateElement) || !(total instanceof HTMLInputElement)) return;
  const added = document.importNode(blank.content, true);
  const kind = added.querySelector("select");
  const last = list.lastElementChild;
  const endsWithTheRest = last?.querySelector("select")?.value === "rest";
  list.insertBefore(added, endsWithTheRest ? last : null);
  renumber(list);
  total.value = String(list.children.length);
  if (kind && endsWithTheRest) kind.value = "phrase";
  kind?.focus();
});
