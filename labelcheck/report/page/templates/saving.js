// Where decisions go: to the server at once, or else into the browser until they are downloaded and imported.

const PREFIX = "labelcheck-decisions:";
const pictureOf = ({ content }) => content.images || content.labels;
const subjectOf = (decision) => JSON.stringify([decision.content.images, decision.content.labels, decision.sample]);
const held = new Map(); // All that this browser has decided about the dataset, also of samples that are not on this page.
const waiting = new Set(); // Samples that the server has yet to store.
let failure = "";
let isSending = false;
let downloadedAt = "";

function hold(decisions) {
  for (const decision of decisions) {
    if (!(held.get(subjectOf(decision))?.time > decision.time)) held.set(subjectOf(decision), decision);
  }
}

// As `matched` in matching.py: names change, so the content tells. Only a drop outlives a change of the label.
function assign() {
  const alike = new Map();
  for (const sample of samples) alike.set(pictureOf(sample), [...(alike.get(pictureOf(sample)) ?? []), sample]);
  for (const sample of samples) sample.own = undefined;
  for (const decision of [...held.values()].sort((one, other) => (one.time < other.time ? -1 : 1))) {
    const twins = alike.get(pictureOf(decision)) ?? [];
    const named = twins.find(({ id }) => id === decision.sample) ?? twins.find(({ files }) => `${files}` === `${decision.files}`);
    const sample = named ?? (twins.length === 1 && !decision.has_twin ? twins[0] : undefined);
    if (twins.length > 1) decision.has_twin = true;
    if (sample && (decision.decision !== "keep" || sample.content.labels === decision.content.labels)) sample.own = decision;
  }
}

// What was stored for this dataset, whatever its folder was called then.
function recall() {
  if (data.isServed) return;
  const marks = new Set([...data.marks, ...samples.map(pictureOf)]);
  const keys = attempt(() => Object.keys(localStorage).filter((key) => key.startsWith(PREFIX))) ?? [];
  for (const key of keys) {
    const entry = attempt(() => JSON.parse(localStorage.getItem(key)));
    const isOurs = (mark) => marks.has(mark);
    if (!entry || !(key === PREFIX + data.root || entry.marks.some(isOurs) || entry.decisions.map(pictureOf).some(isOurs))) continue;
    hold(entry.decisions);
    if (entry.downloadedAt > downloadedAt) downloadedAt = entry.downloadedAt;
  }
  assign();
}

function remember() {
  const entry = JSON.stringify({ marks: data.marks, downloadedAt, decisions: [...held.values()] });
  failure = attempt(() => localStorage.setItem(PREFIX + data.root, entry) ?? "") ?? "a reload loses them";
}

function save(changed) {
  if (data.isServed) {
    for (const sample of changed) waiting.add(sample);
    return send();
  }
  hold(changed.map((sample) => sample.own));
  assign();
  remember();
}

// One request at a time, so that they are stored in their order. What fails is tried again.
async function send() {
  if (isSending || !waiting.size) return;
  const sent = new Map([...waiting].map((sample) => [sample, sample.own]));
  isSending = true;
  try {
    const body = JSON.stringify([...sent].map(([sample, own]) => [sample.place, own.decision, own.comment.toWellFormed()]));
    const answer = await fetch("decisions", { method: "POST", body });
    failure = answer.ok ? "" : await answer.text();
  } catch {
    failure = "labelcheck review has ended";
  }
  isSending = false;
  if (!failure) for (const [sample, own] of sent) if (sample.own === own) waiting.delete(sample);
  showChoices();
  setTimeout(send, failure ? 3000 : 0);
}

// Those that the review file lacks.
function unsaved() {
  if (data.isServed) return [...waiting].map((sample) => sample.own);
  const pictures = new Set(samples.map(pictureOf));
  const isNew = ({ own, stored }) => own && (stored ? own.time > stored.time : own.decision !== "open");
  const elsewhere = [...held.values()].filter((decision) => decision.decision !== "open" && !pictures.has(pictureOf(decision)));
  return [...samples.filter(isNew).map((sample) => sample.own), ...elsewhere];
}

function decisionsText() {
  const all = new Set([...unsaved(), ...samples.map(decisionOf).filter(Boolean)]);
  downloadedAt = new Date().toISOString();
  remember();
  return `{\n  "version": 1,\n  "decisions": [${[...all].map((each) => `\n    ${JSON.stringify(each)}`).join(",")}\n  ]\n}\n`;
}

// Says what became of them.
function load(text) {
  const { version, decisions } = attempt(() => JSON.parse(text)) ?? {};
  const isDecision = (each) => typeof each?.content?.labels === "string" && ["keep", "drop", "open"].includes(each.decision);
  if (version !== 1 || !Array.isArray(decisions) || !decisions.every(isDecision)) return "That file holds no decisions of labelcheck's.";
  hold(decisions);
  assign();
  remember();
  const here = samples.filter((sample) => decisions.includes(sample.own)).length;
  return `Loaded ${plural(decisions.length, "decision")}, of which ${number(here)} apply to samples on this page.`;
}
