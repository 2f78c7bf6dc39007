// The mouse and the keys.

const dialog = $("#large");
const VIEWS = ["photo", "label", "overlay"];
let current = null; // The card or row that keys act on.
let enlarged = null; // The one that the dialog showed last.
let isAtEnd = false; // A key has decided the last sample, so one more must not overwrite that.

function showView(view) {
  document.body.dataset.view = view;
  for (const button of $$("[data-show]")) button.setAttribute("aria-pressed", button.dataset.show === view);
}

function chooseView(view) {
  showView(view);
  noteAddress(true);
}

function enlarge(item) {
  const copy = item.cloneNode(true);
  sampleOf.set(copy, sampleOf.get(item));
  current = enlarged = item;
  $("#enlarged").replaceChildren(copy);
  const wasOpen = dialog.open;
  if (!wasOpen) dialog.showModal();
  copy.focus();
  showChoices();
  noteAddress(wasOpen);
  if ($(".drawn", item)) draw(item).then(() => $(".drawn", copy).replaceWith($(".drawn", item).cloneNode(true)));
}

// Whether it is the last of its part of the page, once the rows that are still to be built have been.
function isLast(item) {
  const isLastBuilt = () => item === $$(".sample:not([hidden])", item.closest("section")).at(-1);
  if (item.closest("#review") && isLastBuilt() && !$("#others .more").hidden) $("#others .more").click();
  return isLastBuilt();
}

function step(by) {
  if (by > 0 && isCurrentShown()) isLast(current);
  const items = $$("main .sample:not([hidden])"), index = items.indexOf(current);
  goTo(items[index < 0 ? 0 : index + by]);
}

function goTo(item) {
  if (!item) return;
  isAtEnd = false;
  if (dialog.open) return enlarge(item);
  item.focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest" });
}

// The next key is then meant for the sample whose decision was taken back.
function undoAndGoBack() {
  const undone = undo();
  if (undone.length === 1) goTo(itemOf(undone[0]));
}

// Keys never act on a sample that a filter has hidden.
const isCurrentShown = () => current?.isConnected && !current.hidden;

function chooseAndGoOn(choice) {
  if (!isCurrentShown()) return;
  if (isAtEnd) return tell("That was the last one. To decide it again, press Z or click.");
  decide([sampleOf.get(current)], choice);
  showChoices();
  // It stops at the last finding, so that one key too many drops no clean sample.
  if (isLast(current)) isAtEnd = true;
  else step(1);
}

function chooseAll(choice) {
  const chosen = inBulk(), question = $("#question");
  if (chosen.length < 2) return decide(chosen, choice);
  $("p", question).textContent = `${choice === "keep" ? "Keep" : "Drop"} ${plural(chosen.length, "sample")}? Undo takes it back.`;
  question.returnValue = "";
  question.onclose = () => {
    if (question.returnValue === "yes") decide(chosen, choice);
    showChoices();
  };
  question.showModal();
}

// The footer has a text for each download. Any other is shown as it is.
function tell(about) {
  const own = $$("[data-about]").find((part) => part.dataset.about === about) ?? $("[data-about=other]");
  if (own.dataset.about === "other") own.textContent = about;
  for (const part of $$("[data-about]")) part.hidden = part !== own;
  $("#message").hidden = false;
}

function filter(isSmallStep) {
  applyFilters();
  noteAddress(isSmallStep);
  if ($("#start").getBoundingClientRect().top < 0) scrollBy(0, $("#start").getBoundingClientRect().top);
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

function download(name, text, about) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  tell(about);
}

const CLICKS = {
  "[data-choose]": (button) => decide([sampleOf.get(button.closest(".sample"))], button.dataset.choose),
  "[data-choose-all]": (button) => chooseAll(button.dataset.chooseAll),
  "[data-show]": (button) => chooseView(button.dataset.show),
  "main [data-enlarge]": (button) => enlarge(button.closest(".sample")),
  "[data-step]": (button) => step(Number(button.dataset.step)),
  "[data-close]": () => dialog.close(),
  "[data-copy]": copy,
  "#undo": undoAndGoBack,
  "#download": () => download(data.name, listText(), "list"),
  "#save": () => download("labelcheck-decisions.json", decisionsText(), "decisions"),
  "#load": () => $("#file").click(),
  "[data-hide]": () => ($("#message").hidden = true),
  ".rules button": (button) => {
    filters.rule.value = filters.rule.value === button.dataset.rule ? "" : button.dataset.rule;
    filter(false);
  },
  // The address holds the filters. And in a notebook's frame, the link would load the notebook itself.
  "nav a": (link, event) => {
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
  c: () => $(".comment", dialog.open ? dialog : current ?? dialog)?.focus(),
  v: () => chooseView(VIEWS[(VIEWS.indexOf(document.body.dataset.view) + 1) % VIEWS.length]),
  enter: () => (dialog.open ? dialog.close() : enlarge(current)),
  "/": () => filters.search.focus(),
};

document.addEventListener("click", (event) => {
  if (event.target === dialog) dialog.close();
  // The second half of a double click that opened the large view would land on whatever lies there.
  if (event.detail > 1 && !event.target.closest("[data-step], .more, #undo")) return;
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
  if ($("#question").open || (event.repeat && "kd".includes(key))) return;
  if (key === "enter" && !target.matches(".sample")) return;
  event.preventDefault();
  KEYS[key]();
});

for (const type of ["focusin", "pointerdown"]) {
  $("main").addEventListener(type, (event) => {
    const item = event.target.closest(".sample");
    isAtEnd &&= item === current && type === "focusin";
    current = item;
  });
}
// The browser gives the focus back to the sample that opened the dialog, but the user may have gone on since.
dialog.addEventListener("close", () => {
  if (dialog.open) return;
  $("#enlarged").replaceChildren();
  noteAddress(true);
  goTo(enlarged);
});
filters.search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  event.stopPropagation();
  goTo($("main .sample:not([hidden])"));
});
document.addEventListener("change", async (event) => {
  const field = event.target;
  if (field.matches(".comment")) {
    const sample = sampleOf.get(field.closest(".sample"));
    decide([sample], choiceOf(sample), field.value);
  } else if (field.id === "file" && field.files.length) {
    tell(load(await field.files[0].text()));
    field.value = "";
    applyFilters();
  }
  showChoices();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches(".comment")) event.target.closest(".sample").focus();
});
$("#filters").addEventListener("input", (event) => filter(event.target === filters.search && location.hash.includes("search=")));
$("#filters").addEventListener("submit", (event) => event.preventDefault());
addEventListener("popstate", followAddress);
// After Back, the browser fills the form in again, and tells nobody.
addEventListener("pageshow", (event) => event.persisted && setTimeout(followAddress));
addEventListener("storage", () => {
  recall();
  showChoices();
});
addEventListener("beforeunload", (event) => (data.isServed || failure) && unsaved().some(({ time }) => time > downloadedAt) && event.preventDefault());

recall();
followAddress();
document.body.classList.add("ready");
