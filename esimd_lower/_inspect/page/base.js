// The data, and what all the parts use. A place is "file:line", with the file's number.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const fileNumbers = new Map(data.files.map((file, number) => [file.path, number]));
const WASTEFUL_PERCENT = 50; // of the cache lines that a line touches
let shown; // the kernel

function add(parent, tag, text = "", properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }, properties));
}

const counted = (number) => number.toLocaleString("en");
const baseName = (path) => path.split("/").at(-1);
const placeOf = (item) => (item.line ? `${fileNumbers.get(item.file)}:${item.line}` : null);
const isWasteful = (line) => parseInt(line.used) < WASTEFUL_PERCENT;

function nameOf(place) {
  const [file, line] = place.split(":");
  return `${baseName(data.files[file].path)}:${line}`;
}

// What ran if that is known, and otherwise what is there.
function costOf(line, key) {
  return shown.executed_instructions ? (line.traffic?.[key] ?? 0) : line[key];
}

function followKeys(pane, all, current, choose) {
  pane.onkeydown = (event) => {
    const items = [...pane.querySelectorAll(all)];
    const at = items.indexOf(pane.querySelector(current));
    const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: items.length - 1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    if (items[next]) choose(items[next]);
  };
}
