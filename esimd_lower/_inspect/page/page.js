"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const table = byId("kernels"), rows = table.tBodies[0], source = byId("source"), assembly = byId("assembly");
const before = new Map((data.diff ?? []).map((entry) => [entry.symbol, entry]));
const CONTEXT_LINES = 3;
let shown;

function add(parent, tag, text = "", properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }, properties));
}

function placeOf(item) {
  return `${data.files.findIndex((file) => file.path === item.file)}:${item.line}`;
}

function figure(kernel, key) {
  const own = kernel[key] ?? "–", old = before.get(kernel.symbol)?.[key][0];
  return data.diff && old !== kernel[key] ? `${old ?? "–"} → ${own}` : own;
}

function drawTable() {
  const head = add(table.tHead, "tr");
  for (const [key, title] of [["short", "kernel"], ...data.measures]) {
    const cell = add(head, "th");
    add(cell, "button", title).onclick = () => sortBy(key, cell);
  }
  for (const kernel of data.kernels) {
    const row = add(rows, "tr", "", { kernel, onclick: () => show(row) });
    add(row, "td", kernel.short, { title: kernel.name });
    for (const [key] of data.measures) add(row, "td", figure(kernel, key));
  }
  const gone = (data.diff ?? []).filter((entry) => entry.instructions[1] === null);
  if (gone.length) add(table, "caption", `Gone: ${gone.map((entry) => entry.name).join(", ")}`);
}

function sortBy(key, cell) {
  const sign = cell.ariaSort === "descending" || (!cell.ariaSort && key === "short") ? 1 : -1;
  for (const other of cell.parentNode.children) other.ariaSort = null;
  cell.ariaSort = sign > 0 ? "ascending" : "descending";
  const order = (a, b) => (key === "short" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  rows.append(...[...rows.children].sort((a, b) => sign * order(a.kernel[key], b.kernel[key])));
}

function show(row) {
  shown = row.kernel;
  for (const other of rows.children) other.ariaSelected = other === row;
  row.scrollIntoView({ block: "nearest" });
  byId("name").textContent = `${shown.short} on ${shown.device}`;
  byId("messages").textContent = Object.entries(shown.messages).map(([kind, count]) => `${count} of ${kind}`).join(" · ");
  byId("advice").replaceChildren();
  for (const item of shown.advice)
    add(add(byId("advice"), "li"), "button", `${item.line ? `Line ${item.line}: ` : ""}${item.text}`).onclick = () => pick(placeOf(item));
  drawSource();
  drawAssembly();
  drawPressure();
}

function drawSource() {
  source.replaceChildren();
  if (!shown.lines.length) add(source, "div", "No source lines are known. Build with -g.");
  const most = Math.max(...shown.lines.map((line) => line.instructions));
  for (const [path, lines] of Map.groupBy(shown.lines, (line) => line.file)) {
    const text = data.files.find((file) => file.path === path).lines;
    const costs = new Map(lines.map((line) => [line.line, line]));
    const last = Math.max(Math.min(lines.at(-1).line + CONTEXT_LINES, text.length), lines.at(-1).line);
    add(source, "div", text.length ? path.split("/").at(-1) : `${path} (not found)`, { className: "title", title: path });
    for (let line = Math.max(1, lines[0].line - CONTEXT_LINES); line <= last; line++) {
      drawLine(line, text[line - 1] ?? "", costs.get(line), most);
      for (const item of shown.advice)
        if (item.file === path && item.line === line) add(source, "div", item.text, { className: "note" });
    }
  }
}

function drawLine(number, html, cost, most) {
  const row = add(source, "div");
  add(row, "span", number, { className: "number" });
  const heat = add(row, "span", cost?.instructions ?? "", { className: "heat" });
  heat.style.setProperty("--share", `${(100 * (cost?.instructions ?? 0)) / most}%`);
  add(row, "span").innerHTML = html; // the highlighter has escaped it
  if (!cost) return;
  row.role = "option";
  row.dataset.place = placeOf(cost);
  row.title = `${cost.instructions} instructions, ${cost.messages} messages, ${cost.spills} spills and fills, pressure ${cost.pressure ?? "unknown"}`;
  if (cost.traffic)
    add(source, "div", Object.entries(cost.traffic).map(([key, count]) => `${key.replace("_", " ")} ${count}`).join(", "), { className: "title" });
}

function drawAssembly() {
  assembly.replaceChildren();
  for (const [text, place, , label] of shown.steps) {
    if (label) add(assembly, "div", `${label}:`, { className: "title" });
    const row = add(assembly, "div", "", { role: "option" });
    add(row, "span", place?.split(":")[1] ?? "", { className: "number" });
    add(row, "span", text);
    row.dataset.place = place ?? "";
  }
}

function drawPressure() {
  const plot = byId("pressure"), [area, limit, marks] = plot.children, count = shown.steps.length;
  const top = 1.1 * Math.max(shown.register_file, shown.peak_pressure);
  let level = 0;
  const points = shown.steps.map(([, , live], x) => ((level = live ?? level), `${x},${top - level} ${x + 1},${top - level}`));
  plot.setAttribute("viewBox", `0 0 ${count} ${top}`);
  area.setAttribute("points", `0,${top} ${points.join(" ")} ${count},${top}`);
  const y = top - shown.register_file;
  for (const [name, value] of Object.entries({ x1: 0, x2: count, y1: y, y2: y })) limit.setAttribute(name, value);
  marks.setAttribute("d", "");
  byId("legend").textContent = `Live registers at each instruction. The dashed line is the ${shown.register_file} that there are. Cycles are the back end's estimate.`;
}

function pick(place, current) {
  for (const pane of [source, assembly]) {
    const all = [...pane.querySelectorAll("[data-place]")];
    const first = pane.contains(current) ? current : all.find((row) => row.dataset.place === place);
    for (const row of all) {
      row.ariaSelected = row.dataset.place === place;
      row.classList.toggle("current", row === first);
    }
    first?.scrollIntoView({ block: first === current ? "nearest" : "center" });
    pane.scrollLeft = 0;
  }
  const marks = shown.steps.map((step, x) => (step[1] === place ? `M${x + 0.5} 0v12` : ""));
  byId("pressure").lastElementChild.setAttribute("d", marks.join(""));
}

function followKeys(pane, all, current, choose) {
  pane.onkeydown = (event) => {
    const items = [...pane.querySelectorAll(all)], at = items.indexOf(pane.querySelector(current));
    const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: items.length - 1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    if (items[next]) choose(items[next]);
  };
}

for (const pane of [source, assembly]) {
  const choose = (row) => row && pick(row.dataset.place, row);
  pane.onclick = (event) => choose(event.target.closest("[data-place]"));
  followKeys(pane, "[data-place]", ".current", choose);
}
followKeys(rows, "tr:not([hidden])", '[aria-selected="true"]', show);
byId("filter").oninput = ({ target }) => {
  for (const row of rows.children) row.hidden = !row.kernel.name.toLowerCase().includes(target.value.toLowerCase());
};
drawTable();
show(rows.firstChild);
