// A row per step, with a bar under each holder that is alive after it.
function timeline(moments) {
  const holders = distinct(moments.flatMap((moment) => moment.holders));
  const bar = (name) => element("span", { class: "holder", role: "img", "aria-label": `${name} is alive` });
  const rows = moments.map((moment) => [
    moment.step,
    ...holders.map((name) => moment.holders.includes(name) && bar(name)),
    moment.lent > 0 && `${moment.releases}${moment.lent > 1 ? ` for ${moment.lent} blobs` : ""}`,
    moment.notes.join(", "),
  ]);
  return table(["step", ...holders, "deleter calls", ""], rows, { class: "timeline" });
}

// The body is made when the card is first opened, since a run may have a thousand.
function card(tone, badge, headline, open, pairsOf) {
  const title = element("summary", {}, element("span", { class: "badge" }, badge), headline);
  const ontoggle = () => details.children.length === 1 && details.append(definitions(pairsOf()));
  const details = element("details", { class: `card ${tone}`, open, ontoggle }, title);
  if (open) ontoggle();
  return details;
}

function findingCard(finding, open, tone = finding.tone) {
  const isCommand = (label) => label === "replay" || label === "accept";
  return card(tone, `${tone} · ${finding.rule}`, finding.headline, open, () => [
    ...finding.summary,
    finding.timeline.length > 0 && ["steps", timeline(finding.timeline)],
    finding.curve && ["growth", timePlot(finding.curve)],
    ...finding.loops.map((loop) => ["growth", [element("code", {}, loop.case), plots([loop.samples])]]),
    ...finding.stacks.map((stack) => ["stack", [stack.title, lines(stack.frames)]]),
    finding.output.some(Boolean) && ["output", lines(finding.output)],
    ...finding.advice.map(([label, words]) => [label, isCommand(label) ? lines([words]) : words]),
  ]);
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
  const note = run.grouping && element("p", { class: "faint" }, `${run.grouping}.`);
  return section("findings", "Findings", note, all.length > 0 ? folded(all, 30) : element("p", {}, "None."));
}
