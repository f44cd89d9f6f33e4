const STATUSES = { failed: "failed", passed: "passed", refused: "refused", skipped: "not checked" };
const MOST_ROWS = 200;

function casesOf(run) {
  const numbers = JSON.parse(`[${run.cases}]`);
  const cases = [];
  for (let at = 0; at < numbers.length; at += 6) {
    const word = (field) => run.words[numbers[at + field]];
    const [target, path] = [word(0), word(1)];
    // A test has no lifecycle, and its id in the place of a tensor.
    const id = word(2) ? `${target}/${path}/${word(2)}/${word(3)}` : word(3);
    cases.push({ target, path, id, status: word(4), note: word(5) });
  }
  return cases;
}

// A row per target, with a button per path; those that have failed come first.
function matrix(run, cases, choose) {
  const counts = new Map(run.targets.map((target) => [target.name, new Map()]));
  for (const { target, path, status } of cases) {
    const paths = counts.get(target);
    if (!paths.has(path)) paths.set(path, { failed: 0, passed: 0, refused: 0, skipped: 0 });
    paths.get(path)[status] += 1;
  }
  const cell = (target, [path, count]) => {
    const present = Object.keys(STATUSES).filter((status) => count[status] > 0);
    const onclick = (event) => choose(event.currentTarget, target, path);
    return element("button", { class: `cell ${present[0]}`, "aria-pressed": "false", onclick },
      element("code", {}, path),
      present.map((status, index) => element("span", { class: `status ${status}` }, `${index ? " · " : ""}${grouped(count[status])} ${STATUSES[status]}`)));
  };
  const cells = (target) => [...counts.get(target.name)]
    .sort(([, one], [, other]) => (other.failed > 0) - (one.failed > 0))
    .map((entry) => cell(target.name, entry));
  if (run.noun === "test") return element("div", { id: "matrix" }, folded(cells(run.targets[0]), 16));
  return table(["target", "paths"], run.targets.map((target) => [target.title, folded(cells(target), 16)]), { id: "matrix" });
}

function caseSections(run) {
  const cases = casesOf(run);
  const filter = { button: null, status: "", words: "" };
  const count = element("span", { class: "faint", id: "count", "aria-live": "polite" });
  const list = element("div", {});
  const show = () => {
    const matching = cases.filter((item) =>
      (!filter.button || (item.target === filter.target && item.path === filter.path)) &&
      (!filter.status || item.status === filter.status) &&
      (item.id.includes(filter.words) || item.note.includes(filter.words)));
    const ordered = Object.keys(STATUSES).flatMap((status) => matching.filter((item) => item.status === status).slice(0, MOST_ROWS));
    const rows = ordered.slice(0, MOST_ROWS).map((item) => [
      element("code", {}, item.id), element("span", { class: `status ${item.status}` }, STATUSES[item.status]), item.note]);
    count.textContent = `${grouped(matching.length)} of ${grouped(cases.length)} ${run.noun}s${matching.length > MOST_ROWS ? `; the first ${MOST_ROWS} are shown` : ""}`;
    list.replaceChildren(table([run.noun, "status", "why"], rows));
  };
  const choose = (button, target, path) => {
    filter.button?.setAttribute("aria-pressed", "false");
    Object.assign(filter, { button: filter.button === button ? null : button, target, path });
    filter.button?.setAttribute("aria-pressed", "true");
    show();
  };
  const oninput = (event) => {
    filter.words = event.target.value.trim();
    show();
  };
  const status = chooser("Status", ["any status", ...Object.values(STATUSES)], (index) => {
    filter.status = Object.keys(STATUSES)[index - 1];
    show();
  });
  const search = element("input", { type: "search", placeholder: "part of an id or a reason", "aria-label": "Search", oninput });
  return [
    section("paths", run.noun === "test" ? "Files" : "Targets and paths", element("p", { class: "faint" }, `Choose one to filter the ${run.noun}s.`), matrix(run, cases, choose)),
    section("cases", run.noun === "test" ? "Tests" : "Cases", element("div", { class: "controls" }, search, status, count), list),
  ];
}

function coverageSection(run) {
  const part = (label, texts) => texts.length > 0 && [label, texts.map((text) => element("div", {}, text))];
  return section("coverage", "What is left open", run.targets.map((target) => element("details", { open: run.targets.length <= 3 },
    element("summary", {}, target.title, " ", element("span", { class: "faint" }, `${target.host} · ${target.unchecked.length} unchecked`)),
    definitions([part("unchecked", target.unchecked), part("does not apply", target.inapplicable), part("refused", target.refused), part("copied", target.copied), run.noun === "case" && ["peak RSS", target.peak]]),
  )));
}
