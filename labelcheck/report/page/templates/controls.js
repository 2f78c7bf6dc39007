// The mouse and the keys.

const dialog = $("dialog");
const VIEWS = ["photo", "label", "overlay"];
let current = null; // The card or row that keys act on.
let enlarged = null; // The one that the dialog showed last.

function showView(view) {
  document.body.dataset.view = view;
  for (const button of $$("[data-show]")) button.setAttribute("aria-pressed", button.dataset.show === view);
}

function enlarge(item) {
  const copy = item.cloneNode(true);
  sampleOf.set(copy, sampleOf.get(item));
  current = enlarged = item;
  $("#enlarged").replaceChildren(copy);
  if (!dialog.open) dialog.showModal();
  copy.focus();
}

function step(by) {
  const items = $$("main .sample:not([hidden])"), index = items.indexOf(current);
  goTo(items[index < 0 ? 0 : index + by]);
}

function goTo(item) {
  if (!item) return;
  if (dialog.open) return enlarge(item);
  item.focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest" });
}

// The next key is then meant for the sample whose decision was taken back.
function undoAndGoBack() {
  const undone = undo();
  if (undone.length === 1) goTo($$("main .sample:not([hidden])").find((item) => sampleOf.get(item) === undone[0]));
}

// Keys never act on a sample that a filter has hidden.
const isCurrentShown = () => current?.isConnected && !current.hidden;

function chooseAndGoOn(choice) {
  if (!isCurrentShown()) return;
  decide([sampleOf.get(current)], choice);
  showChoices();
  // It stops at the last finding, so that one key too many drops no clean sample.
  if (current !== $$(".sample:not([hidden])", current.closest("section")).at(-1)) step(1);
}

async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    isCopied = document.execCommand("copy"); // For plain http, and for frames.
  }
  button.textContent = isCopied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function download() {
  const href = URL.createObjectURL(new Blob([listText()], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: data.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  $("#saved").hidden = false;
}

const CLICKS = {
  "[data-choose]": (button) => {
    const sample = sampleOf.get(button.closest(".sample")), choice = button.dataset.choose;
    decide([sample], sample.chosen === choice ? null : choice);
  },
  "[data-choose-all]": (button) => decide(shown, button.dataset.chooseAll),
  "[data-show]": (button) => showView(button.dataset.show),
  "main [data-enlarge]": (button) => enlarge(button.closest(".sample")),
  "[data-step]": (button) => step(Number(button.dataset.step)),
  "[data-close]": () => dialog.close(),
  "[data-copy]": copy,
  "#undo": undoAndGoBack,
  "#download": download,
  "#saved [data-hide]": () => ($("#saved").hidden = true),
  ".rules button": (button) => {
    filters.rule.value = filters.rule.value === button.dataset.rule ? "" : button.dataset.rule;
    applyFilters();
  },
  // In a notebook's frame, following the link would load the notebook itself.
  "nav a": (link, event) => {
    if (location.protocol !== "about:") return;
    event.preventDefault();
    $(link.getAttribute("href")).scrollIntoView();
  },
};

const KEYS = {
  arrowright: () => step(1),
  arrowleft: () => step(-1),
  k: () => chooseAndGoOn("keep"),
  d: () => chooseAndGoOn("drop"),
  z: () => $("#undo").click(),
  v: () => showView(VIEWS[(VIEWS.indexOf(document.body.dataset.view) + 1) % VIEWS.length]),
  enter: () => (dialog.open ? dialog.close() : enlarge(current)),
  "/": () => filters.search.focus(),
};

document.addEventListener("click", (event) => {
  if (event.target === dialog) dialog.close();
  for (const [selector, act] of Object.entries(CLICKS)) {
    const target = event.target.closest(selector);
    if (!target) continue;
    act(target, event);
    showChoices();
  }
});

document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase(), target = event.target;
  if (!Object.hasOwn(KEYS, key) || event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select, .scrolls")) return;
  if (key === "enter" && !target.matches(".sample")) return;
  event.preventDefault();
  KEYS[key]();
});

for (const type of ["focusin", "pointerdown"]) {
  $("main").addEventListener(type, (event) => (current = event.target.closest(".sample")));
}
// The browser gives the focus back to the sample that opened the dialog, but the user may have gone on since.
dialog.addEventListener("close", () => {
  if (dialog.open) return;
  $("#enlarged").replaceChildren();
  goTo(enlarged);
});
filters.search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  event.stopPropagation();
  goTo($("main .sample:not([hidden])"));
});
$("#filters").addEventListener("input", applyFilters);
$("#filters").addEventListener("submit", (event) => event.preventDefault());
// After Back, the browser fills the form in again, and tells nobody.
addEventListener("pageshow", () => setTimeout(applyFilters));
addEventListener("storage", () => {
  recall();
  showChoices();
});

recall();
applyFilters();
document.body.classList.add("ready");
