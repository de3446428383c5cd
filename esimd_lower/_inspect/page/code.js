// The panes of source and of assembly.
const source = byId("source");
const assembly = byId("assembly");
const CONTEXT_LINES = 3;
const COSTS = ["instructions", "messages"];
const short = new Intl.NumberFormat("en", { notation: "compact" });

// In a diff, a line that has lost all its code is shown too.
function linesToDraw() {
  const lines = new Map(shown.lines.map((line) => [placeOf(line), { ...line }]));
  for (const change of shown.changes?.lines ?? []) {
    const { file, line } = change;
    if (!lines.has(placeOf(change))) lines.set(placeOf(change), { file, line, instructions: 0, messages: 0, spills: 0 });
    lines.get(placeOf(change)).change = changeOf(change);
  }
  return [...lines.values()].sort((a, b) => a.line - b.line);
}

function drawSource() {
  source.replaceChildren();
  byId("columns").textContent = `Line, and its instructions and messages ${shown.executed_instructions ? "as executed" : "in the binary"}`;
  if (!shown.lines.length) add(source, "div", "No source lines are known. Build with -g.");
  const most = COSTS.map((key) => Math.max(1, ...shown.lines.map((line) => costOf(line, key))));
  for (const [path, lines] of Map.groupBy(linesToDraw(), (line) => line.file)) {
    const text = data.files[fileNumbers.get(path)].lines;
    const costs = new Map(lines.map((line) => [line.line, line]));
    const last = Math.max(Math.min(lines.at(-1).line + CONTEXT_LINES, text.length), lines.at(-1).line);
    add(source, "div", text.length ? baseName(path) : `${path} (not found)`, { className: "title", title: path });
    for (let line = Math.max(1, lines[0].line - CONTEXT_LINES); line <= last; line++) {
      const row = drawLine(line, text[line - 1] ?? "", costs.get(line), most);
      const advice = shown.advice.filter((item) => item.file === path && item.line === line);
      for (const item of advice) addBadge(row, item.kind, "note", item.text);
      if (advice.length) row.dataset.place = placeOf(advice[0]); // a declaration has no instructions
    }
  }
}

function addBadge(row, text, className, title = "") {
  row.lastChild.before(add(row, "span", text, { className: `badge ${className}`, title }));
}

function drawLine(number, html, cost, most) {
  const row = add(source, "div");
  add(row, "span", number, { className: "number" });
  COSTS.forEach((key, column) => {
    const count = cost ? costOf(cost, key) : 0;
    const cell = add(row, "span", count ? short.format(count) : "", { className: `heat ${key}` });
    cell.style.setProperty("--share", `${(100 * count) / most[column]}%`);
  });
  add(row, "span").innerHTML = html; // the highlighter has escaped it
  if (!cost) return row;
  row.role = "option";
  row.dataset.place = placeOf(cost);
  row.title = `${cost.instructions} instructions, ${cost.messages} messages, ${cost.spills} spills and fills, pressure ${cost.pressure ?? "unknown"}`;
  const traffic = Object.entries(cost.traffic ?? {}).map(([key, count]) => `${key.replace("_", " ")} ${counted(count)}`);
  if (traffic.length) row.title += `\nIn the run: ${traffic.join(", ")}`;
  const remarks = [
    cost.used && [`used ${cost.used}`, isWasteful(cost) ? "waste" : ""],
    cost.traffic?.bank_conflicts && [`${counted(cost.traffic.bank_conflicts)} bank conflicts`, "waste"],
    cost.change && [cost.change.text, cost.change.verdict],
  ];
  for (const [text, className] of remarks.filter(Boolean)) add(source, "div", text, { className: `remark ${className}` });
  return row;
}

function drawAssembly() {
  assembly.replaceChildren();
  const edits = byId("edits").checked ? (shown.changes?.edits ?? []) : [];
  const byStart = new Map(edits.map(([start, ...rest]) => [start, rest]));
  let addedUntil = 0;
  const drawRemoved = (number) => {
    const [end, removed] = byStart.get(number) ?? [addedUntil, []];
    for (const text of removed) add(assembly, "div", `    − ${text}`, { className: "removed" });
    addedUntil = end;
  };
  shown.steps.forEach(([text, place, , label], number) => {
    drawRemoved(number);
    if (label) add(assembly, "div", `${label}:`, { className: "title" });
    const row = add(assembly, "div", "", { role: "option", step: number, className: number < addedUntil ? "added" : "" });
    add(row, "span", place?.split(":")[1] ?? "", { className: "number" });
    add(row, "span", (number < addedUntil ? "+ " : "") + text);
    row.dataset.place = place ?? "";
  });
  drawRemoved(shown.steps.length);
}
