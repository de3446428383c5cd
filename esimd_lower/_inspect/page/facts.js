// The summary beside the code. An entry with a place leads there.
const facts = byId("facts");
const MOST_RANKED = 8;

function addSection(id, title, entries) {
  if (!entries.length) return;
  add(facts, "h3", title);
  const list = add(facts, "ul", "", { id });
  for (const { text, place, className = "" } of entries) {
    const item = add(list, "li", place ? "" : text, { className });
    if (place) add(item, "button", text).onclick = () => pick(place);
  }
}

function atLine(item, text, className) {
  const place = placeOf(item);
  return { text: place ? `${nameOf(place)}: ${text}` : text, place, className };
}

function hottestLines() {
  if (!shown.executed_instructions) return [];
  const ranked = shown.lines.filter((line) => costOf(line, "instructions"));
  ranked.sort((a, b) => costOf(b, "instructions") - costOf(a, "instructions"));
  return ranked.slice(0, MOST_RANKED).map((line) => {
    const share = Math.round((100 * costOf(line, "instructions")) / shown.executed_instructions);
    return atLine(line, `${share}% of the instructions, ${counted(costOf(line, "messages"))} messages`);
  });
}

function wastefulLines() {
  const ranked = shown.lines.filter(isWasteful).sort((a, b) => b.traffic.cache_lines - a.traffic.cache_lines);
  return ranked.map((line) => atLine(line, `uses ${line.used} of its ${counted(line.traffic.cache_lines)} cache lines`, "waste"));
}

// Of a changed line: the figure that says most, and its two sides.
function changeOf(line) {
  const keys = ["executed_instructions", "executed_messages", "instructions", "messages", "spills"];
  const key = keys.find((name) => line[name] && line[name][0] !== line[name][1]);
  const [before, after] = line[key];
  const verdict = after < before ? "better" : "worse";
  return { verdict, size: Math.abs(after - before), text: `${key.replace("_", " ")} ${counted(before)} → ${counted(after)}, ${verdict}` };
}

function drawChanges() {
  if (shown.state) addSection("state", "Changes", [{ text: `Only in ${data.sides[shown.state === "new" ? 1 : 0]}.` }]);
  if (!shown.changes) return;
  const lines = shown.changes.lines.map((line) => [line, changeOf(line)]).sort((a, b) => b[1].size - a[1].size);
  addSection("changed-lines", "Changed lines", lines.map(([line, change]) => atLine(line, change.text, change.verdict)));
  const messages = Object.entries(shown.changes.messages);
  addSection("changed-messages", "Changed messages", messages.map(([kind, [before, after]]) => ({ text: `${before} → ${after} of ${kind}` })));
}

function drawFacts() {
  facts.replaceChildren();
  drawChanges();
  addSection("waste", "Wasted traffic", wastefulLines());
  addSection("hottest", "What ran most", hottestLines());
  addSection("advice", "Advice", shown.advice.map((item) => atLine(item, item.text, "note")));
  addSection("model", "A model, not a measurement", shown.model ? [{ text: `This kernel: ${shown.model.text}` }] : []);
  addSection("loops", "Loops", shown.loops.map((loop) => ({ text: loop.text, place: placeOf(loop) })));
  addSection("messages", "Messages", Object.entries(shown.messages).map(([kind, count]) => ({ text: `${count} of ${kind}` })));
}
