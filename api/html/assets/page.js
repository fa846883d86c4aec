// Puts the page together from the data that api/html/page.cpp writes.

const VERDICTS = { equal: "Equal", different: "Different", not_checked: "Not checked" };

const message = (lines) => lines.join("\n");
const total = (counts) => counts.reduce((sum, [, count]) => sum + count, 0);

function sideNames(report) {
  return ["Original", report.command === "optimize" ? "Result" : report.opsAfter ? "Candidate" : "Recording"];
}

function keyFigures(report) {
  const wrong = report.layers.filter((layer) => layer.status === "differs").length;
  const share = [wrong, report.layers.length].map(formatCount).join(" of ");
  const nodes = [report.opsBefore, report.opsAfter].filter(Boolean).map(total).map(formatCount).join(" → ");
  const isMeasured = report.outputs.length > 0 && (report.verdict === "equal" || report.absolute !== 0);
  const figures = [
    isMeasured && ["Largest output error", formatNumber(report.absolute)],
    isMeasured && ["Relative", formatNumber(report.relative)],
    report.ratio !== null && ["Error ratio", formatNumber(report.ratio)],
    report.layers.length > 0 && ["Layers that differ", share],
    ["Nodes", nodes],
  ];
  const figure = ([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value));
  return html("dl", {}, figures.filter(Boolean).map(figure));
}

function verdictSection(report) {
  const compared = report.trials.filter((trial) => trial.skipped.length === 0).length;
  const evidence = `The outputs agree on ${counted(compared, "set")} of inputs. That is evidence, not proof.`;
  const command = html("span", {}, html("b", {}, "onnxhone "), report.command);
  const paths = [report.original, report.candidate];
  const side = (name, i) => html("span", {}, `${name} `, html("code", {}, paths[i]));
  return [
    html("header", {}, command, sideNames(report).map(side)),
    html(
      "section",
      { id: "verdict", class: report.verdict },
      html("div", { class: "headline" }, html("h1", {}, VERDICTS[report.verdict]), keyFigures(report)),
      html("p", { class: "message" }, report.verdict === "equal" ? evidence : message(report.reason)),
      report.accepted === false && html("p", {}, html("b", {}, "The result was not written.")),
      report.notes.length > 0 &&
        html("ul", {}, report.notes.map((note) => html("li", { class: "message" }, message(note)))),
    ),
  ];
}

function outputsSection(outputs) {
  const figures = ["Largest error", "Relative", "Error ratio"].map((heading) => [heading, "number"]);
  const row = (output) => [
    output.name,
    ...[output.absolute, output.relative, output.ratio].map(formatNumber),
    badge(output.agrees ? "agrees" : "differs"),
  ];
  const table = plainTable([["Output", "name"], ...figures, ["Status", "status"]], outputs.map(row));
  return section("outputs", "Outputs", "At worst, over all inputs that were tried.", table);
}

function trialsSection(trials) {
  const row = ({ inputs, skipped }, i) => [
    i + 1,
    inputs || "no inputs",
    skipped.length > 0 ? `skipped: ${message(skipped)}` : "compared",
  ];
  const columns = [["Set", "number narrow"], ["Inputs", "name"], ["Outcome", "message"]];
  return section("trials", "What was tried", null, plainTable(columns, trials.map(row)));
}

function operatorsSection(report) {
  const sides = [report.opsBefore, report.opsAfter].filter(Boolean).map((counts) => new Map(counts));
  const names = [...new Set(sides.flatMap((side) => [...side.keys()]))].sort();
  const rows = names.map((name) => ({ name, counts: sides.map((side) => side.get(name) ?? 0) }));
  const change = ({ counts }) => counts.at(-1) - counts[0];
  rows.sort((a, b) => Math.abs(change(b)) - Math.abs(change(a)) || b.counts[0] - a.counts[0]);
  const most = largest(rows.flatMap(({ counts }) => counts));
  const bar = (count, i) => html("div", { class: `bar side${i}`, style: `width: ${(100 * count) / most}%` });
  const signed = (count) => (count === 0 ? "" : `${count > 0 ? "+" : "−"}${formatCount(Math.abs(count))}`);
  const cells = (row) => [row.name, ...row.counts.map(formatCount), signed(change(row)), row.counts.map(bar)];
  const heading = (_, i) => [html("span", { class: `key side${i}` }, sideNames(report)[i]), "number"];
  const columns = [["Operator", "op"], ...sides.map(heading), [sides[1] && "Change", "number"], ["", "bars"]];
  return section("operators", "Operators", null, plainTable(columns, rows.map(cells)));
}

function rewritesSection(rewrites) {
  const rows = [...rewrites].sort((a, b) => b[1] - a[1]).map(([rule, count]) => [rule, formatCount(count)]);
  const table = plainTable([["Rule", "name"], ["Times", "number"]], rows);
  return section("rewrites", "Rules that fired", null, table);
}

function showReport(report) {
  const { layers } = report;
  const wrong = layers.find((layer) => layer.status === "differs");
  const table = layers.length > 0 && new LayerTable(layers, report.layerInputs);
  const reveal = (layer) => {
    table.reveal(layer);
    table.element.scrollIntoView({ behavior: "smooth", block: "nearest" });
  };
  document.title = `${VERDICTS[report.verdict]}: ${report.original}`;
  fill(document.querySelector("main"), {}, [
    verdictSection(report),
    table && plotSection(layers, reveal),
    report.excerpts && neighbourhoodSection(wrong, report.excerpts, sideNames(report)),
    table ? table.element : section("layers", "Layers", "No layers were compared."),
    report.outputs.length > 0 && outputsSection(report.outputs),
    report.trials.length > 0 && trialsSection(report.trials),
    operatorsSection(report),
    report.rewrites?.length > 0 && rewritesSection(report.rewrites),
  ]);
  if (wrong) table.reveal(wrong);
}

showReport(JSON.parse(document.getElementById("data").textContent));
