// Builds elements. Text enters the page only as text nodes, so no name from a model is ever parsed.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

// A function among the attributes is a listener. Children that are null, false or empty are left out.
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function section(id, title, lead, ...children) {
  return html("section", { id }, html("h2", {}, title), lead && html("p", { class: "lead" }, lead), children);
}

// Each column is [heading, class], and each row a list of cells.
function plainTable(columns, rows) {
  const cells = (tag, row) => row.map((cell, i) => html(tag, { class: columns[i][1] }, cell));
  const head = html("thead", {}, html("tr", {}, cells("th", columns.map(([heading]) => heading))));
  const body = html("tbody", {}, rows.map((row) => html("tr", {}, cells("td", row))));
  return html("div", { class: "scroll" }, html("table", {}, head, body));
}

// Names are often paths, which read best if their lines break after a slash.
const breakable = (name) => html("span", {}, name.split(/(?<=.\/)/).map((part) => [part, html("wbr")]));

const badge = (status) => html("span", { class: `badge ${status}` }, status);

// NaN and infinity arrive as strings. Null stands for what was not measured.
const numberOf = (value) => (value === null || value === undefined ? null : Number(value));

function formatNumber(value) {
  const number = numberOf(value);
  if (number === null) return "–";
  if (!Number.isFinite(number)) return String(number).replace("Infinity", "∞");
  const size = Math.abs(number);
  if (size === 0 || (size >= 100 && size < 1e6)) return formatCount(Math.round(number));
  return size >= 0.01 && size < 100 ? number.toPrecision(3) : number.toExponential(2);
}

const formatCount = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
const largest = (numbers, floor = -Infinity) => numbers.reduce((a, b) => Math.max(a, b), floor);
