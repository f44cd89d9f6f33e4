// A row per step, with a bar under each holder that is alive after it.
function timeline(moments) {
  const holders = distinct(moments.flatMap((moment) => moment.holders));
  const bar = (name) => element("span", { class: "holder", role: "img", "aria-label": `${name} is alive` });
  const rows = moments.map((moment) => [
    moment.step,
    ...holders.map((name) => moment.holders.includes(name) && bar(name)),
    moment.lent > 0 && `${moment.releases}${moment.lent > 1 ? ` for ${moment.lent} tensors` : ""}`,
    moment.notes.join(", "),
  ]);
  return table(["step", ...holders, "deleter calls", ""], rows, { class: "timeline" });
}

// The body is made when the card is first opened, since a run may have a thousand.
function card(tone, badge, headline, open, pairsOf, glance) {
  const title = element("summary", {}, element("span", { class: "badge" }, badge), headline, glance);
  const ontoggle = () => details.children.length === 1 && details.append(definitions(pairsOf()));
  const details = element("details", { class: `card ${tone}`, open, ontoggle }, title);
  if (open) ontoggle();
  return details;
}

function glanceAt({ place, code, tests, testCount }) {
  const others = testCount > 1 ? `, and ${grouped(testCount - 1)} more` : "";
  return element("span", { class: "glance" },
    place && element("span", { class: "faint" }, place),
    code && element("code", { class: "source" }, code),
    tests && element("span", { class: "faint" }, `${tests[0]}${others}`));
}

function summaryPair(finding, [label, words]) {
  if (label === "code") return ["", element("code", { class: "source" }, words)];
  if (label !== "tests" || finding.testCount < 2) return [label, words];
  const rest = finding.testCount - finding.tests.length;
  const all = lines([...finding.tests, ...(rest > 0 ? [`and ${grouped(rest)} more; search for them under Tests`] : [])]);
  return [label, element("details", {}, element("summary", {}, words), all)];
}

function findingCard(finding, open, tone = finding.tone) {
  const isCommand = (label) => label === "replay" || label === "accept";
  return card(tone, `${tone} · ${finding.rule}`, finding.headline, open, () => [
    ...finding.summary.map((pair) => summaryPair(finding, pair)),
    finding.timeline.length > 0 && ["steps", timeline(finding.timeline)],
    finding.curve && ["growth", timePlot(finding.curve)],
    ...finding.loops.map((loop) => ["growth", [element("code", {}, loop.case), plots([loop.samples])]]),
    ...finding.stacks.map((stack) => ["stack", [stack.title, lines(stack.frames)]]),
    finding.output.some(Boolean) && ["output", lines(finding.output)],
    finding.script && ["script", lines(finding.script)],
    ...finding.advice.map(([label, words]) => [label, isCommand(label) ? lines([words]) : words]),
  ], glanceAt(finding));
}

function complaintCard(complaint, accept) {
  return card(complaint.tone, `${complaint.tone} · ${complaint.kind}`, complaint.headline, true, () => [
    complaint.cases.length > 0 && ["cases", lines(complaint.cases)],
    accept && ["accept", lines([accept])],
  ]);
}

function findingsSection(run) {
  const all = ["error", "warning", "known"].flatMap((tone) => [
    ...run.cards.filter((item) => item.tone === tone).map((item) => findingCard(item, item === run.cards[0] && tone !== "known")),
    ...run.complaints.filter((item) => item.tone === tone).map((item) => complaintCard(item, run.accept)),
  ]);
  const note = run.grouping && element("p", { class: "faint" }, [run.grouping, run.lines].filter(Boolean).join("; "), ".");
  return section("findings", "Causes", note, all.length > 0 ? folded(all, 30) : element("p", {}, "None."));
}
