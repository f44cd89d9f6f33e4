// Children are nodes or text, never markup.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

function element(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function shape(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function table(header, rows, attributes = {}) {
  const row = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  const body = rows.map((cells) => row("td", cells));
  return element("div", { class: "scrolls" }, element("table", attributes, row("th", header), body));
}

function definitions(pairs) {
  const terms = pairs.filter(Boolean).map(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]);
  return element("dl", {}, terms);
}

function section(id, title, ...children) {
  return element("section", { id }, element("h2", {}, title), children);
}

// Calls `show` with the index of the chosen option, now and at each change.
function chooser(label, options, show, first = 0) {
  const onchange = (event) => show(event.target.selectedIndex);
  const choices = options.map((option, index) => element("option", { selected: index === first }, option));
  show(first);
  return element("select", { "aria-label": label, onchange }, choices);
}

const lines = (texts) => element("pre", {}, texts.join("\n"));
const grouped = (number) => number.toLocaleString("en-US");
const distinct = (values) => [...new Set(values)];

// The first few nodes, and the rest behind a line that opens.
function folded(nodes, shown) {
  if (nodes.length <= shown + 2) return nodes;
  const title = element("summary", { class: "faint" }, `${grouped(nodes.length - shown)} more`);
  return [nodes.slice(0, shown), element("details", { class: "more" }, title, nodes.slice(shown))];
}
