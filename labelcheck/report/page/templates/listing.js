// What the filters let through, and the counts that follow. Names reach the page only as text nodes.

const PAGE_ROWS = 200;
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

const byId = new Map(samples.map((sample) => [sample.id, sample]));
const sampleOf = new WeakMap($$("article").map((card) => [card, byId.get(fromKey(card.dataset.key))]));
const cards = $$("#review article");
const pictured = new Set(cards.map((card) => sampleOf.get(card)));
const general = data.general.map((row) => ({ id: "", splits: [], files: [], findings: [toFinding(row)] }));
let shown = [];

const isOfRule = (finding) => !filters.rule.value || finding.rule === filters.rule.value;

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
  row.append(...sample.findings.filter(isOfRule).map(findingLine));
  sampleOf.set(row, sample);
  return row;
}

// Only so many rows are built at a time.
function fillRows(part, items, build) {
  const rows = $(".rows", part), more = $(".more", part);
  more.onclick = () => {
    rows.append(...items.slice(rows.children.length, rows.children.length + PAGE_ROWS).map(build));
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

function applyFilters() {
  if (!$("#review")) return showChoices();
  const words = filters.search.value.trim().toLowerCase(), split = fromKey(filters.split.value), choice = filters.choice.value;
  const isInSplit = ({ splits }) => !split || splits.includes(split);
  const isNamed = (sample) => !words || hasName(sample, words);
  const fitting = samples.filter((sample) => isInSplit(sample) && isNamed(sample) && (!choice || choiceOf(sample) === choice));
  const fittingGeneral = choice ? [] : general.filter((item) => isInSplit(item) && isNamed(item));
  const cut = data.leftOut.map(([rule, severity, splits, count]) => ({ rule, severity, splits, count })).filter(isInSplit);

  // A finding counts once here, however many faults it stands for.
  const findings = [...fitting, ...fittingGeneral].flatMap((sample) => sample.findings).map(({ rule, severity }) => ({ rule, severity, count: 1 }));
  showCounts(words || choice ? findings : findings.concat(cut));
  const leftOut = cut.filter(isOfRule).reduce((sum, { count }) => sum + count, 0);
  $("#left-out").hidden = !leftOut;
  $("#left-out").textContent = `The page had no room for ${plural(leftOut, "more finding")}, which you cannot search or decide here. `
    + "Every quarantined sample is here. --format json gives all findings.";

  shown = fitting.filter((sample) => sample.findings.some(isOfRule));
  const visible = new Set(shown), others = shown.filter((sample) => !pictured.has(sample));
  for (const card of cards) card.hidden = !visible.has(sampleOf.get(card));
  for (const card of $$("#clean article")) card.hidden = !(isInSplit(sampleOf.get(card)) && isNamed(sampleOf.get(card)));
  if ($("#clean")) $("#clean").hidden = !$("#clean article:not([hidden])");
  for (const line of $$("#review article .finding")) line.hidden = !isOfRule(line.dataset);
  $("#shown").textContent = shown.length ? plural(shown.length, "sample") : "No samples with findings to show";
  $("#bulk").hidden = !shown.length;
  $("[data-choose-all=keep]").textContent = `Keep all ${number(shown.length)}`;
  $("[data-choose-all=drop]").textContent = `Drop all ${number(shown.length)}`;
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
  const all = ($("#count").dataset.all ??= $("#count").textContent);
  $("#count").textContent = number(total) === all ? all : `${number(total)} of ${all}`;
}

function showChoices() {
  for (const item of $$(".sample")) {
    item.dataset.choice = choiceOf(sampleOf.get(item));
    for (const button of $$("[data-choose]", item)) button.setAttribute("aria-pressed", button.dataset.choose === item.dataset.choice);
  }
  const count = (test) => samples.filter(test).length;
  const open = count((sample) => choiceOf(sample) === "open" && sample.findings.some((f) => f.severity !== "note"));
  const risky = count((sample) => sample.fails && sample.chosen === "keep");
  $("#tally").replaceChildren(
    element("strong", "", `${number(count((sample) => choiceOf(sample) === "drop"))} to drop`),
    open ? ` · ${number(open)} undecided` : "",
    element("span", "alert", risky ? ` · ${number(risky)} to keep despite errors` : ""),
    element("span", "alert", undoSteps.length && !isStored ? " · a reload loses your decisions here" : ""),
  );
  $("#undo").disabled = !undoSteps.length;
}
