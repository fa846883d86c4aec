// Error against depth. A logarithmic axis has no place for 0 or NaN, so each gets a band of its own.

const SERIES = [
  { key: "noise", label: "Rounding noise", of: (layer) => numberOf(layer.noise) },
  { key: "accumulated", label: "Accumulated", of: (layer) => errorOf(layer, layer.accumulated) },
  { key: "local", label: "Local", of: (layer) => errorOf(layer, layer.local) },
];
const FRAME = { height: 300, left: 52, right: 14, top: 26, bottom: 40, band: 26, inset: 14 };

// NaN where a layer differs in a way that has no size: in its shape, or in where its NaNs are.
function errorOf(layer, distance) {
  const rms = numberOf(distance?.rms);
  const hasNoSize = rms === null ? layer.status === "differs" : rms === 0 && distance.share > 0;
  return hasNoSize ? NaN : rms;
}

function errorAxis(layers) {
  const values = SERIES.flatMap((series) => layers.map(series.of)).filter((value) => value !== null);
  const powers = values.map(Math.log10).filter(Number.isFinite);
  const high = powers.length ? Math.floor(largest(powers)) + 1 : -4;
  const low = Math.min(high - 2, powers.length ? Math.floor(-largest(powers.map((power) => -power))) : -8);
  const hasZero = values.includes(0);
  const hasNaN = !values.every(Number.isFinite);
  const base = FRAME.height - FRAME.bottom;
  const top = FRAME.top + (hasNaN ? FRAME.band : 0);
  const bottom = base - (hasZero ? FRAME.band : 0);
  const atPower = (power) => bottom - ((power - low) / (high - low)) * (bottom - top);

  const ticks = [];
  const step = Math.ceil((high - low) / 9);
  for (let power = high; power >= low; power -= step) {
    ticks.push([atPower(power), power === 0 ? "1" : `1e${power}`]);
  }
  if (hasZero) ticks.push([base, "0", "band"]);
  if (hasNaN) ticks.push([FRAME.top, "n/a", "band"]);
  const at = (value) => {
    if (value === 0) return base;
    return Number.isFinite(value) ? atPower(Math.log10(value)) : FRAME.top;
  };
  return { at, ticks, base };
}

function depthAxis(layers, width) {
  const [low, high] = [layers[0].depth, layers.at(-1).depth];
  const [left, right] = [FRAME.left + FRAME.inset, width - FRAME.right - FRAME.inset];
  const at = (depth) => left + (high > low ? (depth - low) / (high - low) : 0.5) * (right - left);
  const least = Math.max(1, ((high - low) * 80) / (right - left));
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((factor) => factor * decade).find((size) => size >= least);
  const ticks = [];
  for (let depth = Math.ceil(low / step) * step; depth <= high; depth += step) ticks.push([at(depth), depth]);
  return { at, ticks };
}

function drawAxes(x, y, width) {
  return [
    y.ticks.map(([at, label, kind = ""]) => [
      svg("line", { class: `grid ${kind}`, x1: FRAME.left, x2: width - FRAME.right, y1: at, y2: at }),
      svg("text", { x: FRAME.left - 8, y: at + 4, "text-anchor": "end" }, label),
    ]),
    x.ticks.map(([at, label]) => svg("text", { x: at, y: y.base + 20, "text-anchor": "middle" }, label)),
    svg("text", { x: width / 2, y: y.base + 37, "text-anchor": "middle" }, "depth in the original"),
  ];
}

// One path holds all dots, as strokes of no length, so thousands of layers cost two elements.
function drawSeries(series, layers, x, y) {
  const points = layers
    .filter((layer) => series.of(layer) !== null)
    .map((layer) => `${x.at(layer.depth).toFixed(1)} ${y.at(series.of(layer)).toFixed(1)}`);
  if (points.length === 0) return null;
  const size = layers.length > 1000 ? 2 : layers.length > 100 ? 4 : 6;
  const extra = { noise: 5, accumulated: 2, local: 0 }[series.key];
  return svg(
    "g",
    { class: `series ${series.key}` },
    series.key !== "local" && svg("path", { class: "line", d: `M${points.join("L")}` }),
    (series.key === "local" || layers.length <= 40 || points.length === 1) &&
      svg("path", { class: "dots", "stroke-width": size + extra, d: `M${points.join("h0M")}h0` }),
  );
}

function drawWrong(layers, x, y, width) {
  const wrong = layers.filter((layer) => layer.status === "differs");
  if (wrong.length === 0) return null;
  const ring = (layer, r) =>
    svg("circle", { cx: x.at(layer.depth), cy: y.at(errorOf(layer, layer.local)), r });
  const at = x.at(wrong[0].depth);
  const anchor = at < width / 3 ? "start" : at > (2 * width) / 3 ? "end" : "middle";
  return svg(
    "g",
    { class: "wrong" },
    svg("line", { x1: at, x2: at, y1: FRAME.top - 6, y2: y.base }),
    svg("text", { x: at, y: 12, "text-anchor": anchor }, `first wrong layer: ${wrong[0].op}`),
    wrong.map((layer, i) => ring(layer, i === 0 ? 7 : layers.length > 1000 ? 1.5 : 4)),
  );
}

function tooltipLines(layer) {
  const figure = ({ key, label, of }) =>
    html("div", { class: `key ${key}` }, label, html("b", {}, formatNumber(of(layer))));
  return [
    html("div", {}, html("b", {}, layer.op), ` at depth ${layer.depth} `, badge(layer.status)),
    html("div", { class: "name" }, breakable(layer.value)),
    ...SERIES.map(figure),
  ];
}

function drawPlot(holder, layers, reveal) {
  const width = Math.max(280, holder.clientWidth);
  const [x, y] = [depthAxis(layers, width), errorAxis(layers)];
  const cursor = svg("line", { class: "cursor", y1: FRAME.top, y2: y.base });
  const tooltip = html("div", { class: "tooltip" });
  const nearest = (event) => {
    const pointer = event.clientX - holder.getBoundingClientRect().left;
    const gaps = layers.map((layer) => Math.abs(x.at(layer.depth) - pointer));
    return layers[gaps.reduce((best, size, i) => (size < gaps[best] ? i : best), 0)];
  };
  const pointermove = (event) => {
    const layer = nearest(event);
    const at = x.at(layer.depth);
    fill(cursor, { x1: at, x2: at }, []);
    tooltip.replaceChildren(...tooltipLines(layer));
    tooltip.style.left = `${at < width / 2 ? at + 14 : at - 14 - tooltip.offsetWidth}px`;
  };
  const click = (event) => reveal(nearest(event));
  const drawing = svg(
    "svg",
    { width, height: FRAME.height, role: "img", "aria-label": "Error against depth", pointermove, click },
    drawAxes(x, y, width),
    SERIES.map((series) => drawSeries(series, layers, x, y)),
    drawWrong(layers, x, y, width),
    cursor,
  );
  holder.replaceChildren(drawing, tooltip);
}

// `reveal` is called with the layer that is clicked.
function plotSection(layers, reveal) {
  const holder = html("div", { class: "plot" });
  new ResizeObserver(() => drawPlot(holder, layers, reveal)).observe(holder);
  holder.style.height = `${FRAME.height}px`;
  const meanings = {
    noise: "the original against a float64 run",
    accumulated: "each side on its own",
    local: "both on the same inputs to the layer",
  };
  const legend = SERIES.map(({ key, label }) =>
    html("span", { class: `key ${key}` }, label, html("small", {}, meanings[key])),
  );
  const lead = "The RMS of each layer's error, over that of its values.";
  return section("plot", "Error against depth", lead, holder, html("div", { class: "legend" }, legend));
}
