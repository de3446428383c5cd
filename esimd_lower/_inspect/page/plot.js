// The plot of register pressure. Its units are instructions and registers.
const plot = byId("pressure");
const HEADROOM = 1.15;
let levels, plotTop, pointed;

function drawPlot() {
  let level = 0;
  levels = shown.steps.map(([, , live]) => (level = live ?? level));
  plotTop = HEADROOM * (shown.peak_pressure || 1);
  byId("plot").hidden = shown.peak_pressure === null;
  const points = levels.map((live, x) => `${x},${plotTop - live} ${x + 1},${plotTop - live}`);
  plot.setAttribute("viewBox", `0 0 ${levels.length} ${plotTop}`);
  plot.firstElementChild.setAttribute("points", `0,${plotTop} ${points.join(" ")} ${levels.length},${plotTop}`);
  byId("limit").setAttribute("d", `M0 ${plotTop - shown.register_file}H${levels.length}`);
  markOnPlot(null);
  pointAt(levels.indexOf(shown.peak_pressure));
}

function markOnPlot(place) {
  const marks = shown.steps.map((step, x) => (place && step[1] === place ? `M${x + 0.5} 0v${plotTop / 8}` : ""));
  byId("marks").setAttribute("d", marks.join(""));
}

function pointAt(number) {
  pointed = Math.max(0, Math.min(levels.length - 1, number));
  const place = shown.steps[pointed][1];
  const peak = levels[pointed] === shown.peak_pressure ? " (the peak)" : "";
  const text = `${levels[pointed]} of ${shown.register_file} registers are live${peak} at instruction ${pointed + 1}${place ? `, ${nameOf(place)}` : ""}`;
  byId("legend").textContent = plot.ariaValueText = text;
  plot.ariaValueNow = pointed;
  byId("cursor").setAttribute("d", `M${pointed + 0.5} 0V${plotTop}`);
}

plot.onpointermove = (event) => {
  const { left, width } = plot.getBoundingClientRect();
  pointAt(Math.floor(((event.clientX - left) / width) * levels.length));
};
plot.onclick = (event) => {
  plot.onpointermove(event);
  pickStep(pointed);
};
plot.onkeydown = (event) => {
  const next = { ArrowLeft: pointed - 1, ArrowRight: pointed + 1, Home: 0, End: levels.length, Enter: pointed }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  pointAt(next);
  pickStep(pointed);
};
