// The table of kernels.
const table = byId("kernels");
const rows = table.tBodies[0];

function drawTable() {
  const head = add(table.tHead, "tr");
  for (const [key, title] of [["short", "kernel"], ...data.measures]) {
    const cell = add(head, "th");
    add(cell, "button", title).onclick = () => sortBy(key, cell);
  }
  for (const kernel of data.kernels) {
    const row = add(rows, "tr", "", { kernel, onclick: () => show(row) });
    const name = add(row, "td", kernel.short, { title: kernel.name });
    if (kernel.state) name.prepend(add(name, "span", kernel.state, { className: "badge" }));
    for (const [key] of data.measures) {
      const [text, verdict] = kernel.cells[key];
      const cell = add(row, "td", text ?? "–", { className: verdict });
      if (verdict) add(cell, "small", ` ${verdict}`);
    }
  }
}

function sortBy(key, cell) {
  const sign = cell.ariaSort === "descending" || (!cell.ariaSort && key === "short") ? 1 : -1;
  for (const other of cell.parentNode.children) other.ariaSort = null;
  cell.ariaSort = sign > 0 ? "ascending" : "descending";
  const order = (a, b) => (key === "short" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  rows.append(...[...rows.children].sort((a, b) => sign * order(a.kernel[key], b.kernel[key])));
  byId("overview").scrollTop = 0;
}

byId("filter").oninput = ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  const matches = (kernel) => [kernel.title, kernel.name, kernel.symbol].some((name) => name.toLowerCase().includes(wanted));
  for (const row of rows.children) row.hidden = !matches(row.kernel);
  byId("empty").hidden = Boolean(rows.querySelector("tr:not([hidden])"));
};
followKeys(rows, "tr:not([hidden])", '[aria-selected="true"]', (row) => show(row));
