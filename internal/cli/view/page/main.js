async function main() {
  const index = await unpack("index");
  const byID = new Map();
  index.rows.forEach((row, i) => {
    row.place = i;
    row.text = [row.name, row.object, row.who, row.status, row.error, row.layer, row.audit, row.trace].join(" ").toLowerCase();
    byID.set(row.span, row);
    if (!byID.has(row.trace)) byID.set(row.trace, row);
  });
  const state = { rows: [], range: null, chosen: null, sort: { key: "length", down: true } };
  let sorted = index.rows;
  let chunk = {};
  // The page opens on a slow trace that shows where its time went, if one does.
  const opening = sorted.slice(0, 10).find((row) => row.layer !== "unknown" && row.layer !== "apiserver") ?? sorted[0];

  const app = {
    find: (traceID, spanID) => byID.get(spanID) ?? byID.get(traceID.replaceAll("-", "")),
    // The address is what says which trace is shown, so that each has its own.
    choose(row, { replace } = {}) {
      if (row && replace) location.replace(`#${row.trace}/${row.span}`);
      else if (row) location.hash = `${row.trace}/${row.span}`;
    },
    setRange(range) {
      state.range = range && range[1] - range[0] < 1e3 ? state.range : range;
      filter();
    },
    search(text) {
      $("search").value = text;
      filter();
    },
    sortBy(key) {
      state.sort = { key, down: key === state.sort.key ? !state.sort.down : key === "length" || key === "status" };
      const sign = state.sort.down ? -1 : 1;
      sorted = index.rows.toSorted((a, b) => sign * (((a[key] ?? "") > (b[key] ?? "")) - ((a[key] ?? "") < (b[key] ?? ""))));
      filter();
    },
  };
  const views = [makePlot(index.rows, index.report.incidents, app), makeTable(index.rows, app)];
  const draw = () => views.forEach((view) => view(state));

  function filter() {
    const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const [from, to] = state.range ?? [-Infinity, Infinity];
    state.rows = sorted.filter((row) => row.start <= to && row.start + row.length >= from && words.every((word) => row.text.includes(word)));
    const part = state.rows.length < sorted.length ? state.rows.length.toLocaleString("en") + " of " : "";
    $("count").textContent = part + count(sorted.length, index.omitted ? "slowest trace" : "trace");
    $("reset").hidden = !state.range;
    draw();
  }

  async function open() {
    const wanted = location.hash.slice(1);
    const row = wanted ? app.find(...wanted.split("/")) : opening;
    state.chosen = row;
    draw();
    if (!row) return $("trace").replaceChildren(el("p", { class: "hint" }, wanted ? "That trace is not on this page." : "There are no traces."));
    const id = "chunk-" + Math.floor(row.place / index.chunkSize);
    if (chunk.id !== id) chunk = { id, trees: unpack(id) };
    const trees = await chunk.trees;
    if (state.chosen === row) drawWaterfall(row, trees[row.place % index.chunkSize], index.names, app);
  }

  $("search").addEventListener("input", filter);
  $("search").addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    app.choose(state.rows[0]);
    $("rows").focus();
  });
  $("reset").addEventListener("click", () => app.setRange(null));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === $("search")) return;
    event.preventDefault();
    $("search").focus();
  });
  addEventListener("hashchange", open);
  drawDiagnosis(index, app);
  filter();
  await open();
}

main().catch((error) => {
  $("summary").textContent = "This page could not be shown: " + error;
  throw error;
});
