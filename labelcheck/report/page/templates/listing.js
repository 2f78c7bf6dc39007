// What the filters let through, and the counts that follow. Names reach the page only as text nodes.

const PAGE_ROWS = data.isServed ? 48 : 200;
const filters = $("#filters").elements;
const number = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const fromKey = (key) => key.replace(/.{4}/g, (unit) => String.fromCharCode(parseInt(unit, 16)));

// As `printable` in phrases.py.
const printable = (text) =>
  text.replace(/[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]/gu, (letter) => {
    const code = letter.charCodeAt(0) - (letter >= "\udc80" && letter <= "\udcff" ? 0xdc00 : 0);
    return code < 256 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: printable(text) });
}

const sampleOf = new WeakMap($$("article").map((card) => [card, byId.get(fromKey(card.dataset.key))]));
const cards = $$("#review article");
const pictured = new Set(cards.map((card) => sampleOf.get(card)));
const general = data.general.map((row) => ({ id: "", splits: [], files: [], findings: [toFinding(row)] }));
let shown = [], others = [];

const isOfRule = (finding) => ["", "*"].includes(filters.rule.value) || finding.rule === filters.rule.value;

function findingLine(finding) {
  const member = finding.member && !finding.message.includes(finding.member) ? finding.member : "";
  const line = element("p", "finding", "");
  line.append(element("span", `badge ${finding.severity}`, finding.rule), " ");
  if (finding.isKnown) line.append(element("span", "badge known", "in the baseline"), " ");
  line.append(element("code", "", finding.path ?? ""), " ", element("span", "faint", member));
  line.append(element("span", "message", finding.message || "(The page had no room for this message.)"));
  return line;
}

function sampleRow(sample) {
  const row = $("#row").content.firstElementChild.cloneNode(true);
  $("h4", row).append(printable(sample.id), " ", element("span", "faint", sample.splits.join(", ")));
  $(".comment", row).before(...sample.findings.filter(isOfRule).map(findingLine));
  sampleOf.set(row, sample);
  if (data.isServed) {
    $(".head", row).after(element("div", "drawn", "Drawing…"));
    inSight.observe(row);
  }
  return row;
}

// The server draws a sample when it comes into sight. Its answer is this page's own template, with every name escaped.
const inSight = new IntersectionObserver((entries) => entries.forEach((entry) => entry.isIntersecting && draw(entry.target)));

function draw(row) {
  inSight.unobserve(row);
  return (row.drawing ??= fetch(`${sampleOf.get(row).place}`)
    .then((answer) => (answer.ok ? answer.text() : Promise.reject()))
    .then((text) => ($(".drawn", row).innerHTML = text.trim() || "It has nothing to draw."))
    .catch(() => ($(".drawn", row).textContent = "No picture came. Is labelcheck review still running?")));
}

// Builds rows until the sample has one.
function itemOf(sample) {
  const find = () => $$("main .sample:not([hidden])").find((item) => sampleOf.get(item) === sample);
  if (!find() && shown.includes(sample)) $("#others .more").onclick(null, others.indexOf(sample) + 1);
  return find();
}

// Only so many rows are built at a time.
function fillRows(part, items, build) {
  const rows = $(".rows", part), more = $(".more", part);
  more.onclick = (_, least = 0) => {
    for (const item of items.slice(rows.children.length, Math.max(least, rows.children.length + PAGE_ROWS))) rows.append(build(item));
    const rest = items.length - rows.children.length;
    more.hidden = !rest;
    more.textContent = `Show ${number(Math.min(rest, PAGE_ROWS))} more of ${number(rest)}`;
    showChoices();
  };
  part.hidden = !items.length;
  rows.replaceChildren();
  more.onclick();
}

// The page's paths start at the dataset. A pasted path may start anywhere above it.
function hasName(sample, words) {
  const names = [sample.id, ...sample.files, ...sample.findings.flatMap((finding) => [finding.path ?? "", ...finding.related])];
  const path = words.replaceAll("\\", "/");
  return names.map((name) => name.toLowerCase()).some((name) => name.includes(words) || (name && `/${path}`.endsWith(`/${name}`)));
}

const hasFindings = samples.some((sample) => sample.findings.length);
const amongClean = new Set($$("#clean article").map((card) => sampleOf.get(card)));
const isDecidedOnly = (sample) => chosenFor(sample) !== "open" && !amongClean.has(sample);
const isUndecided = (sample) => choiceOf(sample) === "open" || hasNewWarnings(sample);
const fitsChoice = (sample, choice = filters.choice.value) => !choice || (choice === "open" ? isUndecided(sample) : choiceOf(sample) === choice);

// "Keep all" and "Drop all" leave what was decided one by one, unless the filter asks for just those.
const inBulk = () => shown.filter((sample) => fitsChoice(sample) && (filters.choice.value || chosenFor(sample) === "open"));

function applyFilters() {
  const words = filters.search.value.trim().toLowerCase(), split = fromKey(filters.split.value), choice = filters.choice.value;
  const isInSplit = ({ splits }) => !split || splits.includes(split);
  const wanted = fromKey(filters.class.value);
  const isNamed = (sample) => (!words || hasName(sample, words)) && (!wanted || sample.classes?.includes(wanted));
  const fitting = samples.filter((sample) => isInSplit(sample) && isNamed(sample) && fitsChoice(sample));
  const fittingGeneral = choice ? [] : general.filter((item) => isInSplit(item) && isNamed(item));
  const cut = data.leftOut.map(([rule, severity, splits, count]) => ({ rule, severity, splits, count })).filter(isInSplit);

  // A finding counts once here, however many faults it stands for.
  const findings = [...fitting, ...fittingGeneral].flatMap((sample) => sample.findings).map(({ rule, severity }) => ({ rule, severity, count: 1 }));
  showCounts(words || wanted || choice ? findings : findings.concat(cut));
  const leftOut = cut.filter(isOfRule).reduce((sum, { count }) => sum + count, 0);
  $("#left-out").hidden = !leftOut;
  $("#left-out").textContent = `The page had no room for ${plural(leftOut, "more finding")}, which you cannot search or decide here. `
    + "Every quarantined sample is here. --format json gives all findings.";

  // A served page also lists the samples without findings, once they are asked for.
  const rule = filters.rule.value, listsAll = data.isServed && (rule === "*" || (!rule && (words || wanted || !hasFindings)));
  shown = fitting.filter((sample) => listsAll || sample.findings.some(isOfRule) || (!rule && isDecidedOnly(sample)));
  others = shown.filter((sample) => !pictured.has(sample));
  const visible = new Set(shown);
  for (const card of cards) card.hidden = !visible.has(sampleOf.get(card));
  for (const card of $$("#clean article")) card.hidden = !(isInSplit(sampleOf.get(card)) && isNamed(sampleOf.get(card)));
  for (const card of listsAll ? $$("#clean article") : []) card.hidden = true;
  if ($("#clean")) $("#clean").hidden = !$("#clean article:not([hidden])");
  for (const line of $$("#review article .finding")) line.hidden = !isOfRule(line.dataset);
  $("#shown").textContent = shown.length ? plural(shown.length, "sample") : `No samples ${listsAll ? "" : "with findings "}to show`;
  $("#others h3").textContent = `${plural(others.length, "sample")} without a picture`;
  fillRows($("#general"), fittingGeneral.flatMap((item) => item.findings).filter(isOfRule), findingLine);
  fillRows($("#others"), others, sampleRow);
}

function showCounts(findings) {
  const counts = new Map();
  for (const { rule, severity, count } of findings) counts.set(rule + severity, (counts.get(rule + severity) ?? 0) + count);
  let total = 0;
  for (const button of $$(".rules button")) {
    const { rule, severity } = button.dataset, count = counts.get(rule + severity) ?? 0;
    $(".number", button).textContent = number(count);
    button.setAttribute("aria-pressed", rule === filters.rule.value);
    button.classList.toggle("idle", !count || !isOfRule({ rule }));
    total += isOfRule({ rule }) ? count : 0;
  }
  if (!$("#count")) return;
  const all = ($("#count").dataset.all ??= $("#count").textContent);
  $("#count").textContent = number(total) === all ? all : `${number(total)} of ${all}`;
}

function showChoices() {
  for (const item of $$(".sample")) {
    const sample = sampleOf.get(item), comment = $(".comment", item);
    item.dataset.choice = choiceOf(sample);
    item.classList.toggle("decided", chosenFor(sample) !== "open");
    for (const button of $$("[aria-pressed][data-choose]", item)) button.setAttribute("aria-pressed", button.dataset.choose === item.dataset.choice);
    if (comment !== document.activeElement) comment.value = commentOf(sample);
  }
  const bulk = inBulk().length;
  $("#bulk").hidden = !bulk;
  $("[data-choose-all=keep]").textContent = `Keep all ${number(bulk)}`;
  $("[data-choose-all=drop]").textContent = `Drop all ${number(bulk)}`;

  const count = (test) => samples.filter(test).length;
  const open = count((sample) => isUndecided(sample) && sample.findings.some((f) => f.severity !== "note"));
  const risky = count((sample) => sample.fails && chosenFor(sample) === "keep");
  $("#tally").replaceChildren(
    element("strong", "", `${number(count((sample) => choiceOf(sample) === "drop"))} to drop`),
    open ? ` · ${number(open)} undecided` : "",
    element("span", "alert", risky ? ` · ${number(risky)} kept despite errors, which a scan still lists` : ""),
    Object.assign(element("span", "alert", savingText()), { id: "unsaved" }),
  );
  $("#undo").disabled = !undoSteps.length;
}

function savingText() {
  const left = unsaved(), why = failure && `: ${failure}`;
  if (!left.length || !(data.isServed || $("#save") || failure)) return "";
  const isDownloaded = left.every((decision) => decision.time <= downloadedAt);
  return ` · ${plural(left.length, "decision")} ${isDownloaded ? "downloaded, and not imported yet" : `not saved yet${why}`}`;
}
