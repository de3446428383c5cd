// The kernel and the line that are picked. The address holds both.
let runs = []; // the first row of each run of the picked line's instructions
let runNumber = 0;

function remember(place) {
  const state = new URLSearchParams({ kernel: shown.symbol, ...(place && { line: place }) });
  history.replaceState(null, "", `#${state}`);
}

function show(row) {
  shown = row.kernel;
  for (const other of rows.children) other.ariaSelected = other === row;
  row.scrollIntoView({ block: "nearest" });
  byId("name").textContent = shown.title;
  drawFacts();
  drawSource();
  drawAssembly();
  drawPlot();
  for (const pane of [facts, source, assembly]) pane.scrollTo(0, 0);
  findRuns(null);
  remember(null);
}

// `current` is the row that the user has chosen, if any.
function pick(place, current) {
  for (const pane of [source, assembly]) {
    const all = [...pane.querySelectorAll("[data-place]")];
    const first = pane.contains(current) ? current : all.find((row) => row.dataset.place === place);
    for (const row of all) {
      row.ariaSelected = place ? row.dataset.place === place : row === first;
      row.classList.toggle("current", row === first);
    }
    first?.scrollIntoView({ block: first === current ? "nearest" : "center" });
    pane.scrollLeft = 0;
  }
  markOnPlot(place);
  findRuns(place);
  remember(place);
}

function pickStep(number) {
  const row = assembly.querySelectorAll("[data-place]")[number];
  pick(row.dataset.place, row);
}

function findRuns(place) {
  const startsRun = ({ step }) => place && shown.steps[step][1] === place && shown.steps[step - 1]?.[1] !== place;
  const current = assembly.querySelector(".current")?.step ?? 0;
  runs = [...assembly.querySelectorAll("[data-place]")].filter(startsRun);
  runNumber = Math.max(0, runs.findLastIndex((row) => row.step <= current));
  byId("runs").textContent = runs.length ? `Run ${runNumber + 1} of ${runs.length} of this line's instructions` : "Pick a line to step through its instructions";
  byId("previous").disabled = byId("next").disabled = runs.length < 2;
}

function stepRuns(distance) {
  const row = runs.at((runNumber + distance) % runs.length);
  row.scrollIntoView({ block: "center" });
  pickStep(row.step);
}

function followAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  show([...rows.children].find((row) => row.kernel.symbol === state.get("kernel")) ?? rows.firstChild);
  if (state.has("line")) pick(state.get("line"));
}

for (const pane of [source, assembly]) {
  const choose = (row) => row && pick(row.dataset.place, row);
  pane.onclick = (event) => choose(event.target.closest("[data-place]"));
  followKeys(pane, "[data-place]", ".current", choose);
}
byId("previous").onclick = () => stepRuns(-1);
byId("next").onclick = () => stepRuns(1);
byId("edits").onchange = followAddress;
window.onhashchange = followAddress;
drawTable();
followAddress();
