// The data of data.py, and what the user has decided. A decision is a record as the review file holds it.

const $ = (selector, parent = document) => parent.querySelector(selector);
const $$ = (selector, parent = document) => [...parent.querySelectorAll(selector)];

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = await unpack($("#data").textContent);
const toFinding = ([rule, severity, path, message, member, related, isKnown, isReason, count, values]) =>
  ({ rule, severity, path, message, member, related, isKnown, isReason, count, values });
const inReview = new Map(data.decisions);
const samples = data.samples.map(([id, splits, files, fails, findings, classes], place) => ({
  id, splits, files, fails, classes, place,
  findings: findings.map(toFinding),
  fixed: data.fixed?.[place],
  // The items of a running loader have no files, so their ids stand in.
  content: data.contents[place] ?? { images: "", labels: `${data.root}:${id}` },
  stored: inReview.get(id),
  own: undefined, // What was decided in this browser.
}));
const byId = new Map(samples.map((sample) => [sample.id, sample]));

const decisionOf = ({ own, stored }) => (own && !(stored?.time > own.time && !data.isServed) ? own : stored);
const chosenFor = (sample) => decisionOf(sample)?.decision ?? "open";
// A failing sample is dropped until the user keeps it. An undecided one stays in the dataset.
const choiceOf = (sample) => (chosenFor(sample) === "open" && sample.fails ? "drop" : chosenFor(sample));
const warningsOf = (sample) => [...new Set(sample.findings.filter((f) => f.severity === "warning").map((f) => f.rule))].sort();

function record(changes) {
  const time = new Date().toISOString();
  for (const [sample, decision, comment] of changes) {
    sample.own = { sample: sample.id, decision, comment, rules: warningsOf(sample), time, files: sample.files, content: sample.content };
  }
  save(changes.map(([sample]) => sample));
}

// Each step holds ids with what was decided before. The tab remembers them, so that Undo outlives a reload.
const UNDO_KEY = `labelcheck-undo:${data.root}`;
const attempt = (action) => {
  try {
    return action();
  } catch {
    return undefined; // A notebook's frame has no storage, and any storage may be full.
  }
};
const undoSteps = attempt(() => JSON.parse(sessionStorage.getItem(UNDO_KEY))) ?? [];
const keepSteps = () => attempt(() => sessionStorage.setItem(UNDO_KEY, JSON.stringify(undoSteps.slice(-200))));
const commentOf = (sample) => decisionOf(sample)?.comment ?? "";

function decide(chosen, choice, comment) {
  const changed = chosen.filter((sample) => chosenFor(sample) !== choice || comment !== undefined || hasNewWarnings(sample));
  if (!changed.length) return;
  undoSteps.push(changed.map((sample) => [sample.id, chosenFor(sample), commentOf(sample), sample.content.images]));
  keepSteps();
  record(changed.map((sample) => [sample, choice, choice === "open" ? "" : comment ?? commentOf(sample)]));
}

// A keep covers only the warnings of its day.
const hasNewWarnings = (sample) => chosenFor(sample) === "keep" && warningsOf(sample).some((rule) => !decisionOf(sample).rules?.includes(rule));

function undo() {
  const before = (undoSteps.pop() ?? []).filter(([id, , , images]) => byId.get(id)?.content.images === images);
  keepSteps();
  record(before.map(([id, decision, comment]) => [byId.get(id), decision, comment]));
  return before.map(([id]) => byId.get(id));
}
