// The filters, the view and the enlarged sample stand in the page's address, so that Reload and Back work.

const FILTERS = ["search", "rule", "split", "class", "choice"];
const toKey = (text) => text.replace(/[^]/g, (unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));

// A small step, such as one more letter, takes the place of the last one in the history.
function noteAddress(isSmallStep) {
  const state = new URLSearchParams(FILTERS.map((name) => [name, filters[name].value]).filter(([, value]) => value));
  if (document.body.dataset.view !== "overlay") state.set("view", document.body.dataset.view);
  if (dialog.open) state.set("open", toKey(sampleOf.get(enlarged).id));
  if (`${state}` === location.hash.slice(1)) return;
  attempt(() => history[isSmallStep ? "replaceState" : "pushState"](null, "", `#${state}`));
}

function followAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const name of FILTERS) {
    filters[name].value = state.get(name) ?? "";
    if (filters[name].selectedIndex < 0) filters[name].value = ""; // A newer page may lack that rule.
  }
  showView(VIEWS.includes(state.get("view")) ? state.get("view") : "overlay");
  applyFilters();
  const item = state.has("open") && itemOf(byId.get(fromKey(state.get("open"))));
  if (item) enlarge(item);
  else dialog.close();
}
