// The neighbourhood of the first wrong layer. Boxes stand in rows, and the browser lays each row out.

const ROW_GAP = 30;

function boxElement(box) {
  const detail = ({ name, text, differs }) =>
    html("div", { class: differs ? "detail changed" : "detail" }, html("span", {}, name), " ", text);
  return html(
    "div",
    { class: `box ${box.role}${box.wrong ? " wrong" : ""}` },
    html("div", { class: "title" }, html("b", {}, box.op || "input"), " ", html("span", {}, box.type)),
    html("div", { class: "name" }, breakable(box.value)),
    box.details.map(detail),
  );
}

// A box stands one row below its lowest source. One with no source stands just above its highest reader.
function rowsOf(boxes) {
  const rows = [];
  for (const box of boxes) rows.push(1 + largest(box.sources.map((source) => rows[source]), -1));
  boxes.forEach((box, i) => {
    const readers = rows.filter((_, j) => boxes[j].sources.includes(i));
    if (box.sources.length === 0 && readers.length > 0) rows[i] = Math.min(...readers) - 1;
  });
  return rows;
}

// An edge that skips a row gets a gap in it, so that it passes between the boxes and not behind them.
function arrange(boxes) {
  const rowOf = rowsOf(boxes);
  const rows = Array.from({ length: largest(rowOf) + 1 }, () => []);
  const place = (row, element, above) => {
    const item = { element, above };
    rows[row].push(item);
    return item;
  };
  const items = [];
  boxes.forEach((box, i) => {
    const above = box.sources.map((source) => {
      let item = items[source];
      for (let row = rowOf[source] + 1; row < rowOf[i]; ++row) {
        item = place(row, html("div", { class: "gap" }), [item]);
      }
      return item;
    });
    items.push(place(rowOf[i], boxElement(box), above));
  });
  // Few edges cross if each item stands near the mean place of those that it reads.
  const mean = ({ above }) => (above.length ? above.reduce((sum, { at }) => sum + at, 0) / above.length : 1);
  for (const row of rows) {
    row.sort((a, b) => mean(a) - mean(b));
    row.forEach((item, i) => (item.at = (i + 0.5) / row.length));
  }
  return rows;
}

function edgesInto({ element, above }) {
  const across = (of, share) => of.offsetLeft + share * of.offsetWidth;
  return above.map(({ element: source }, i) => {
    const [x0, y0] = [across(source, 0.5), source.offsetTop + source.offsetHeight];
    const [x1, y1] = [across(element, (i + 1) / (above.length + 1)), element.offsetTop];
    const bend = y1 - ROW_GAP;
    const end = element.className === "gap" ? `v${element.offsetHeight}` : "m-4 -5l4 5l4 -5";
    const curve = `C${x0} ${bend + 16} ${x1} ${bend + 4} ${x1} ${y1 - 8}`;
    return svg("path", { d: `M${x0} ${y0}V${bend}${curve}v8${end}` });
  });
}

function graphFigure({ boxes, omitted }, caption) {
  const rows = arrange(boxes);
  const edges = svg("svg", { "aria-hidden": true });
  const lines = rows.map((row) => html("div", { class: "row" }, row.map((item) => item.element)));
  const graph = html("div", { class: "graph" }, edges, lines);
  graph.style.gap = `${ROW_GAP}px`;
  new ResizeObserver(() => edges.replaceChildren(...rows.flat().flatMap(edgesInto))).observe(graph);
  const rest = omitted > 0 && html("small", {}, `Not drawn: ${counted(omitted, "earlier node")}`);
  return html("figure", {}, html("figcaption", {}, caption, rest), graph);
}

function neighbourhoodSection(layer, excerpts, captions) {
  const figures = excerpts.map((part, i) => part.boxes.length > 0 && graphFigure(part, captions[i]));
  const lead = [html("code", {}, layer.value), ` at depth ${layer.depth}`, layer.cause && `: ${layer.cause}`];
  const legend = [
    html("span", { class: "key wrong" }, "Makes the wrong value"),
    figures[1] && html("span", { class: "key changed" }, "Not the same in both graphs"),
  ];
  const parts = [html("div", { class: "pair" }, figures), html("div", { class: "legend" }, legend)];
  return section("neighbourhood", "First wrong layer", lead, parts);
}
