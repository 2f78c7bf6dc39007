// The data of page_data.py, what the user has decided, and the quarantine list that follows.

const $ = (selector, parent = document) => parent.querySelector(selector);
const $$ = (selector, parent = document) => [...parent.querySelectorAll(selector)];

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = await unpack($("#data").textContent);
const toFinding = ([rule, severity, path, message, member, related, isKnown, isReason, count, values]) =>
  ({ rule, severity, path, message, member, related, isKnown, isReason, count, values });
const samples = data.samples.map(([id, splits, files, fails, findings], index) =>
  ({ id, splits, files, fails, fixed: data.fixed[index], findings: findings.map(toFinding), chosen: null }));

// A failing sample is dropped until the user keeps it. An undecided one stays in the dataset.
const choiceOf = (sample) => sample.chosen ?? (sample.fails ? "drop" : "open");

// A stored decision holds for a later page too, unless the sample now has other faults.
const storeKey = `labelcheck:${data.list.root}`;
const faultsOf = (sample) => [...new Set(sample.findings.filter((f) => f.severity !== "note").map((f) => f.rule))].sort().join();
const readStore = () => new Map(JSON.parse(localStorage.getItem(storeKey) ?? "[]"));
let isStored = true;

function recall() {
  try {
    const stored = readStore();
    for (const sample of samples) {
      const [choice, faults] = stored.get(sample.id) ?? [];
      sample.chosen = choice && faults === faultsOf(sample) ? choice : null;
    }
  } catch {
    isStored = false;
  }
}

function store(changed) {
  try {
    const stored = readStore();
    for (const sample of changed) {
      if (sample.chosen) stored.set(sample.id, [sample.chosen, faultsOf(sample)]);
      else stored.delete(sample.id);
    }
    localStorage.setItem(storeKey, JSON.stringify([...stored]));
  } catch {
    isStored = false;
  }
}

const undoSteps = [];

function decide(chosen, choice) {
  undoSteps.push(new Map(chosen.map((sample) => [sample, sample.chosen])));
  for (const sample of chosen) sample.chosen = choice;
  store(chosen);
}

function undo() {
  const before = undoSteps.pop() ?? new Map();
  for (const [sample, choice] of before) sample.chosen = choice;
  store(before.keys());
  return [...before.keys()];
}

// As `listed_samples` in shared_files.py: a file that a kept sample needs is shared, and is never moved.
function listEntries() {
  const isDropped = (sample) => choiceOf(sample) === "drop";
  const needed = new Set([...data.needed, ...samples.filter((sample) => !isDropped(sample)).flatMap((sample) => sample.files)]);
  const links = new Map(data.links);
  return samples.filter(isDropped).map((sample) => {
    const own = sample.files.filter((path) => !needed.has(path));
    const shared = sample.files.filter((path) => needed.has(path) || links.get(path)?.some((link) => needed.has(link)));
    const reasons = sample.findings.filter((finding) => (sample.fails ? finding.isReason : finding.severity !== "note"));
    return {
      id: sample.id,
      split: sample.splits[0] ?? null,
      files: own.length ? own : sample.files,
      ...(shared.length && { shared }),
      ...sample.fixed,
      reasons: reasons.map(({ rule, path, message, count, values }) => ({ rule, path, message, count, ...(values && { values }) })),
    };
  });
}

// One sample on each line, as a scan writes it.
function listText() {
  const fields = Object.entries(data.list).map(([key, value]) => `  "${key}": ${JSON.stringify(value)},\n`);
  const entries = [...listEntries(), ...data.kept].map((entry) => `\n    ${JSON.stringify(entry)}`);
  return `{\n${fields.join("")}  "samples": [${entries.join(",")}\n  ]\n}\n`;
}
