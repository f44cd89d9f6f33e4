function verdict(outcome, ...notes) {
  return element("header", { class: outcome.passed ? "passed" : "failed" },
    element("h1", {}, outcome.verdict),
    notes.map((note) => element("p", { class: "faint" }, note)),
    outcome.obstacles.map((obstacle) => element("p", { class: "card error" }, obstacle)));
}

function runDetails(run) {
  if (run.noun === "process") return [findingsSection(run), processesSection(run), coverageSection(run)];
  return [findingsSection(run), caseSections(run), growthSection("growth", "Growth", [run]), coverageSection(run)];
}

function versionsSection(runs) {
  const names = distinct(runs.flatMap((run) => run.targets.map((target) => target.name)));
  const keys = distinct(runs.flatMap((run) => run.findings.map((finding) => JSON.stringify([finding.target, finding.key]))));
  const targetIn = (run, name) => run.targets.find((target) => target.name === name);
  const cell = (run, name, key) => {
    const finding = run.findings.find((other) => other.target === name && other.key === key);
    if (!finding) return element("span", { class: "faint" }, targetIn(run, name) ? "not seen" : "not run");
    const cost = finding.bytes ? `, ${finding.bytes} per exchange` : "";
    return element("span", { class: `status ${key.split(" ")[0]}` }, `${grouped(finding.cases)} failing${cost}`);
  };
  const rows = [
    ...keys.map((text) => JSON.parse(text)).map(([name, key]) => [name, key, ...runs.map((run) => cell(run, name, key))]),
    ...names.map((name) => [name, "peak RSS", ...runs.map((run) => targetIn(run, name)?.peak)]),
  ];
  return [
    section("versions", "Across versions", table(["target", "finding", ...runs.map((run) => run.title)], rows)),
    growthSection("growth-across-versions", "Growth across versions", runs),
  ];
}

function comparisonSections(comparison, [before, after]) {
  const listed = (id, title, findings, tone) =>
    findings.length > 0 && section(id, title, findings.map((finding) => findingCard(finding, false, tone)));
  return [
    verdict(comparison, `From ${before.title} to ${after.title}`),
    listed("new", "New", comparison.added),
    after.complaints.length > 0 && section("worse", "Worse", after.complaints.map((complaint) => complaintCard(complaint))),
    listed("fixed", "Fixed", comparison.fixed, "fixed"),
    comparison.changes.length > 0 && section("changed", "Changed", table(["", "measure", "before", "after"], comparison.changes)),
    listed("not-compared", "Not compared: their cases did not run", comparison.notCompared, "skipped"),
    versionsSection([before, after]),
  ];
}

function pageOf({ runs, comparison }) {
  if (comparison) return comparisonSections(comparison, runs);
  const last = runs.at(-1);
  const top = verdict(last, last.title, last.tally);
  if (runs.length === 1) return [top, runDetails(last)];
  const details = element("div", {});
  const show = (index) => details.replaceChildren(element("div", {}, runDetails(runs[index])));
  const choice = chooser("Run", runs.map((run) => `${run.title}: ${run.verdict}`), show, runs.length - 1);
  return [top, versionsSection(runs), section("run", "One run", choice), details];
}

const data = JSON.parse(document.getElementById("data").textContent);
document.title = `lifetime-check ${(data.comparison ?? data.runs.at(-1)).verdict}`;
filled(document.querySelector("main"), {}, pageOf(data));
