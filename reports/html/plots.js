function ticks(lowest, highest) {
  const rough = (highest - lowest) / 4;
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * [1, 2, 5, 10].find((factor) => factor * magnitude >= rough);
  const first = Math.floor(lowest / step);
  return Array.from({ length: Math.ceil(highest / step) - first + 1 }, (_, i) => (first + i) * step);
}

// `curves` are lists of points. `measure` names the horizontal axis; `leastRange` is 1 for a count.
function plot(title, measure, curves, leastRange) {
  const points = curves.flat();
  const lowest = Math.min(0, ...points.map((point) => point[1]));
  const highest = Math.max(leastRange, ...points.map((point) => point[1]));
  const isSize = leastRange > 1;
  const power = isSize ? Math.min(4, Math.floor(Math.log2(Math.max(highest, -lowest)) / 10)) : 0;
  const unit = 1024 ** power;
  const across = ticks(0, Math.max(measure === "seconds" ? 0.1 : 4, ...points.map((point) => point[0])));
  const up = ticks(lowest / unit, highest / unit);
  const x = (at) => 58 + (335 * at) / across.at(-1);
  const y = (value) => 150 - (138 * (value - up[0])) / (up.at(-1) - up[0]);
  const axis = isSize ? `${title} (${["B", "KiB", "MiB", "GiB", "TiB"][power]})` : title;
  return shape("svg", { viewBox: "0 0 420 190", role: "img", "aria-label": `${axis} against ${measure}` },
    up.map((value) => [
      shape("line", { x1: x(0), x2: x(across.at(-1)), y1: y(value), y2: y(value) }),
      shape("text", { x: 52, y: y(value) + 4, "text-anchor": "end" }, grouped(value)),
    ]),
    across.map((value) => shape("text", { x: x(value), y: 166, "text-anchor": "middle" }, grouped(value))),
    shape("text", { x: 225, y: 184, "text-anchor": "middle" }, measure),
    shape("text", { transform: "translate(12 81) rotate(-90)", "text-anchor": "middle" }, axis),
    curves.map((curve, index) => shape("g", { class: `series-${index % 6}` },
      shape("polyline", { points: curve.map(([at, value]) => `${x(at)},${y(value / unit)}`).join(" ") }),
      curve.map(([at, value]) => shape("circle", { cx: x(at), cy: y(value / unit), r: curve.length > 70 ? 1 : 2.5 },
        shape("title", {}, `${grouped(value)}${isSize ? " B" : ""} after ${grouped(at)} ${measure}`))))));
}

function timePlot({ name, unit, milliseconds, values }) {
  return plot(name, "seconds", [values.map((value, index) => [milliseconds[index] / 1000, value])], unit === "bytes" ? 1 << 10 : 1);
}

function processesSection(run) {
  const shown = element("div", { class: "plots" });
  const show = (index) => shown.replaceChildren(...run.processes[index].curves.map(timePlot));
  return run.processes.length > 0 && section("over-time", "Over time",
    element("div", { class: "controls" }, chooser("Process", run.processes.map((process) => process.name), show)), shown);
}

// The least ranges keep a page or a block of noise from looking like a slope.
function plots(series) {
  const changes = (column) => series.map((samples) => samples.map((sample) => [sample[0], sample[column] - samples[0][column]]));
  return element("div", { class: "plots" }, plot("RSS growth", "iterations", changes(1), 1 << 20), plot("heap growth", "iterations", changes(2), 1 << 10));
}

// A choice of loops, each plotted with a curve for every run that has it.
function growthSection(id, title, runs) {
  const loopsOf = (run) => run.targets.flatMap((target) => target.loops);
  const leaking = runs.flatMap((run) => run.cards.flatMap((finding) => finding.loops));
  const byRun = runs.map((run) => new Map([...loopsOf(run), ...run.cards.flatMap((f) => f.loops)].map((loop) => [loop.case, loop.samples])));
  const cases = distinct([...leaking, ...runs.flatMap(loopsOf)].map((loop) => loop.case));
  if (cases.length === 0) return null;
  const shown = element("div", {});
  const show = (index) => shown.replaceChildren(plots(byRun.map((loops) => loops.get(cases[index]) ?? [])));
  const legend = runs.map((run, index) => element("span", { class: `legend series-${index % 6}` }, run.title));
  return section(id, title, element("div", { class: "controls" }, chooser("Case", cases, show)), shown,
    runs.length > 1 && element("p", {}, legend));
}
