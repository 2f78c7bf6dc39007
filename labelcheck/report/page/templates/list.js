// The quarantine list that follows from the decisions.

// As `listed_samples` in list_document.py: a file that a kept sample needs is shared, and is never moved.
function listEntries() {
  const isDropped = (sample) => choiceOf(sample) === "drop";
  const needed = new Set([...data.needed, ...samples.filter((sample) => !isDropped(sample)).flatMap((sample) => sample.files)]);
  const links = new Map(data.links);
  return samples.filter(isDropped).map((sample) => {
    const own = sample.files.filter((path) => !needed.has(path));
    const shared = sample.files.filter((path) => needed.has(path) || links.get(path)?.some((link) => needed.has(link)));
    const reasons = sample.findings.filter((f) => (sample.fails ? f.isReason : f.severity !== "note") || f.rule === "dropped");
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
