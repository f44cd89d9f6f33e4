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

function card(tone, badge, headline, open, pairs) {
  const title = element("summary", {}, element("span", { class: "badge" }, badge), headline);
  return element("details", { class: `card ${tone}`, open }, title, definitions(pairs));
}

function findingCard(finding, accept, tone = finding.tone) {
  const headline = [finding.headline, element("span", { class: "faint" }, ` · ${finding.summary[0][1]}`)];
  return card(tone, `${tone} · ${finding.rule}`, headline, false, [
    ...finding.summary.slice(1),
    ["steps", timeline(finding.timeline)],
    ...finding.loops.map((loop) => ["growth", [element("code", {}, loop.case), plots([loop.samples])]]),
    ...finding.stacks.map((stack) => ["stack", [stack.title, lines(stack.frames)]]),
    finding.output.some(Boolean) && ["output", lines(finding.output)],
    ["mend", finding.mend],
    ["replay", lines([finding.replay])],
    accept && tone !== "known" && ["accept", lines([accept])],
  ]);
}

function complaintCard(complaint, accept) {
  return card(complaint.tone, `${complaint.tone} · ${complaint.kind}`, complaint.headline, true, [
    complaint.cases.length > 0 && ["cases", lines(complaint.cases)],
    accept && ["accept", lines([accept])],
  ]);
}

function findingsSection(run) {
  const cards = (isKnown) => run.findings
    .filter((finding) => (finding.tone === "known") === isKnown)
    .map((finding) => findingCard(finding, run.accept));
  const all = [...cards(false), ...run.complaints.map((complaint) => complaintCard(complaint, run.accept)), ...cards(true)];
  if (all.length > 0) all[0].open = !all[0].classList.contains("known");
  return section("findings", "Findings", all.length > 0 ? all : element("p", {}, "None."));
}
