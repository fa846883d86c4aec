// The table of layers. It holds one page of rows at a time, so sorting thousands is quick.

const PAGE_SIZE = 500;
const STATUS_ORDER = ["agrees", "unchecked", "differs"];

function figureColumn(heading, hint, of, format = formatNumber) {
  const cell = (layer) => (numberOf(of(layer)) === null ? "–" : format(numberOf(of(layer))));
  return { heading, hint, kind: "number", key: (layer) => numberOf(of(layer)), cell, order: -1 };
}

function nameCell(layer) {
  const partner = layer.partner !== layer.value && `with ${layer.partner}`;
  const axes = layer.axes.length > 0 && `axes [${layer.axes}]`;
  const pairing = [partner, axes, `paired by ${layer.pairing}`].filter(Boolean).join(", ");
  const lines = [layer.type, (partner || axes) && pairing, layer.cause];
  return [breakable(layer.value), lines.map((line) => line && html("small", {}, line))];
}

// `order` is that of the first click: 1 for rising, -1 for falling.
const COLUMNS = [
  { ...figureColumn("Depth", "Position in the original", (layer) => layer.depth, String), order: 1 },
  { heading: "Value", kind: "name", key: (layer) => layer.value, cell: nameCell, order: 1 },
  { heading: "Operator", kind: "op", key: (layer) => layer.op, cell: (layer) => layer.op, order: 1 },
  figureColumn("Local", "Relative RMS error, on the same inputs to the layer", (layer) => layer.local?.rms),
  figureColumn("Ratio", "The local error over the original's local rounding error", (layer) => layer.ratio),
  figureColumn("Accum.", "Relative RMS error, each side on its own", (layer) => layer.accumulated?.rms),
  figureColumn("Noise", "The original's relative RMS error against a float64 run", (layer) => layer.noise),
  figureColumn("Max abs.", "The largest accumulated error", (layer) => layer.accumulated?.absolute),
  figureColumn("Max rel.", "The same over the largest magnitude", (layer) => layer.accumulated?.relative),
  figureColumn("Differ", "Share of elements that differ", (layer) => layer.accumulated?.share, formatShare),
  {
    ...figureColumn("Cosine", "Cosine similarity", (layer) => layer.accumulated?.cosine, (x) => x.toFixed(6)),
    order: 1,
  },
  {
    heading: "Status",
    kind: "status",
    key: (layer) => STATUS_ORDER.indexOf(layer.status),
    cell: (layer) => badge(layer.status),
    order: -1,
  },
];

function formatShare(share) {
  return share > 0 && share < 0.001 ? "<0.1%" : `${Number((100 * share).toFixed(1))}%`;
}

// NaN counts as the largest number. What was not measured comes last in either order.
function compareKeys(a, b, order) {
  if (a === null || b === null) return (a === null) - (b === null);
  if (Number.isNaN(a) || Number.isNaN(b)) return order * (Number.isNaN(a) - Number.isNaN(b));
  return order * ((a > b) - (a < b));
}

class LayerTable {
  constructor(layers, inputs) {
    Object.assign(this, { layers, column: COLUMNS[0], order: 1, page: 0, marked: null });
    const input = () => this.show(0);
    this.search = html("input", { type: "search", placeholder: "Filter by name or operator", input });
    this.onlyWrong = html("input", { type: "checkbox", input });
    this.range = html("span", { class: "range" });
    this.previous = html("button", { click: () => this.show(this.page - 1) }, "Previous");
    this.next = html("button", { click: () => this.show(this.page + 1) }, "Next");
    this.headings = COLUMNS.map((column) => {
      const button = html("button", { click: () => this.sort(column) }, column.heading);
      return html("th", { class: column.kind, title: column.hint ?? "" }, button);
    });
    this.body = html("tbody");
    const table = html("table", {}, html("thead", {}, html("tr", {}, this.headings)), this.body);
    this.scroller = html("div", { class: "scroll" }, table);
    const tools = [this.search, html("label", {}, this.onlyWrong, " only those that differ"), this.range];
    const bar = html("div", { class: "tools" }, tools, this.previous, this.next);
    this.element = section("layers", "Layers", inputs && `On ${inputs}.`, bar, this.scroller);
    this.show(0);
  }

  sort(column) {
    this.order = column === this.column ? -this.order : column.order;
    this.column = column;
    this.show(0);
  }

  selection() {
    const word = this.search.value.toLowerCase();
    const names = (layer) => [layer.value, layer.partner, layer.node, layer.op];
    return this.layers
      .filter((layer) => !this.onlyWrong.checked || layer.status === "differs")
      .filter((layer) => names(layer).some((name) => name.toLowerCase().includes(word)))
      .sort((a, b) => compareKeys(this.column.key(a), this.column.key(b), this.order));
  }

  row(layer) {
    const cells = COLUMNS.map((column) => html("td", { class: column.kind }, column.cell(layer)));
    return html("tr", { class: layer.status + (layer === this.marked ? " marked" : "") }, cells);
  }

  show(page) {
    this.page = page;
    const all = this.selection();
    const [first, end] = [page * PAGE_SIZE, Math.min(all.length, (page + 1) * PAGE_SIZE)];
    this.body.replaceChildren(...all.slice(first, end).map((layer) => this.row(layer)));
    const isPaged = all.length > PAGE_SIZE;
    const part = isPaged ? `${formatCount(first + 1)}–${formatCount(end)} of ` : "";
    this.range.textContent = part + counted(all.length, "layer");
    Object.assign(this.previous, { hidden: !isPaged, disabled: page === 0 });
    Object.assign(this.next, { hidden: !isPaged, disabled: end === all.length });
    COLUMNS.forEach((column, i) => {
      this.headings[i].ariaSort = column !== this.column ? null : this.order > 0 ? "ascending" : "descending";
    });
    this.scroller.scrollTop = 0;
  }

  // Marks the layer's row, and scrolls the table to it.
  reveal(layer) {
    this.marked = layer;
    this.search.value = "";
    this.onlyWrong.checked = false;
    this.show(Math.floor(this.selection().indexOf(layer) / PAGE_SIZE));
    this.scroller.scrollTop = this.body.querySelector(".marked").offsetTop - this.scroller.clientHeight / 3;
  }
}
