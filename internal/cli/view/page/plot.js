const STRIPS = { webhook: 0, "expensive-list": 5 };

// The plot of duration against time. It is a canvas, since it may hold 50,000 points.
function makePlot(allRows, incidents, app) {
  const canvas = $("plot");
  const pen = canvas.getContext("2d");
  const margin = { left: 52, right: 12, top: 12, bottom: 20 };
  const shortest = 100;
  let [first, last, least, most] = [Infinity, -Infinity, Infinity, 1e3];
  // A process may have started weeks before anything was slow.
  const work = allRows.filter((row) => row.name !== "process start");
  for (const row of work.length ? work : allRows) {
    [first, last] = [Math.min(first, row.start), Math.max(last, row.start + row.length)];
    most = Math.max(most, row.length);
    if (row.length >= shortest) least = Math.min(least, row.length);
  }
  // Instants sit on the floor and do not stretch the axis.
  least = Math.min(least, most / 10) / 1.5;
  const pad = Math.max((last - first) / 100, 1e5);
  const whole = allRows.length ? [first - pad, last + pad] : [0, 1e6];
  let shown = { rows: [], range: null, chosen: null };
  let drag = null;

  const range = () => shown.range ?? whole;
  const width = () => canvas.clientWidth - margin.left - margin.right;
  const height = () => canvas.clientHeight - margin.top - margin.bottom;
  const timeAt = (px) => range()[0] + ((px - margin.left) / width()) * (range()[1] - range()[0]);

  // Reading the layout for each point would be slow, so the scales are made once for each drawing.
  function scales() {
    const [[from, to], w, h] = [range(), width(), height()];
    return {
      x: (time) => margin.left + ((time - from) / (to - from)) * w,
      y: (length) => margin.top + h * (1 - Math.log(Math.max(length, least) / least) / Math.log((1.3 * most) / least)),
    };
  }

  function drawAxes({ x, y }, ink) {
    const [from, to] = range();
    [pen.font, pen.textBaseline, pen.textAlign] = ["11px " + getComputedStyle(canvas).fontFamily, "middle", "right"];
    for (let decade = shortest; decade < 1.3 * most; decade *= 10) {
      for (const length of (most / least > 1e3 ? [1] : [1, 3]).map((n) => n * decade).filter((l) => l >= least && l < 1.3 * most)) {
        pen.fillStyle = ink("line");
        pen.fillRect(margin.left, y(length), width(), 1);
        pen.fillStyle = ink("soft");
        pen.fillText(formatLength(length).replace(/\.0+ /, " "), margin.left - 6, y(length));
      }
    }
    const wanted = (to - from) / (width() / 110);
    const steps = [0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 10800, 21600, 86400].map((s) => s * 1e6);
    const step = steps.find((s) => s >= wanted) ?? Math.ceil(wanted / 86400e6) * 86400e6;
    const [cutFrom, cutTo] = step >= 86400e6 ? [0, 10] : step >= 3600e6 ? [5, 16] : [11, step < 1e6 ? 23 : 19];
    [pen.textAlign, pen.fillStyle] = ["center", ink("soft")];
    for (let time = Math.ceil(from / step) * step; x(time) < canvas.clientWidth - 36; time += step) {
      pen.fillRect(x(time), margin.top + height(), 1, 4);
      pen.fillText(stamp(time).slice(cutFrom, cutTo), x(time), canvas.clientHeight - 8);
    }
  }

  function drawIncidents(x, ink) {
    let labelled = -Infinity;
    for (const { start, end, cause } of incidents) {
      const [from, to] = [x(micros(start)), x(micros(end))];
      // A webhook or a list is slow on and off for long, so it gets a strip and not a wall.
      if (cause in STRIPS) {
        pen.fillStyle = ink(CAUSE_LAYERS[cause]);
        pen.fillRect(from, STRIPS[cause], Math.max(to - from, 2), 4);
        continue;
      }
      pen.fillStyle = ink("shade");
      pen.fillRect(from, margin.top, Math.max(to - from, 2), height());
      const half = pen.measureText(cause).width / 2 + 3;
      if (to - from < half / 2 || (from + to) / 2 - half < labelled) continue;
      pen.fillStyle = ink("alarm");
      pen.fillText(cause, (from + to) / 2, margin.top + height() - 8);
      labelled = (from + to) / 2 + half;
    }
  }

  function draw() {
    const style = getComputedStyle(canvas);
    const ink = (name) => style.getPropertyValue("--" + name);
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (allRows.length === 0) return;
    const { x, y } = scales();
    drawAxes({ x, y }, ink);
    pen.beginPath();
    pen.rect(margin.left, 0, width(), margin.top + height() + 4);
    pen.clip();
    drawIncidents(x, ink);
    const size = shown.rows.length > 5000 ? 2 : shown.rows.length > 100 ? 4 : 6;
    const inks = Object.fromEntries(LAYERS.map((layer) => [layer, ink(layer)]));
    pen.globalAlpha = 0.75;
    for (const layer of LAYERS) {
      pen.fillStyle = inks[layer];
      for (const row of shown.rows) if (row.layer === layer) pen.fillRect(x(row.start) - size / 2, y(row.length) - size / 2, size, size);
    }
    [pen.globalAlpha, pen.strokeStyle] = [1, ink("alarm")];
    for (const row of shown.rows) if (row.error) pen.strokeRect(x(row.start) - size / 2 - 1, y(row.length) - size / 2 - 1, size + 2, size + 2);
    if (shown.chosen) {
      [pen.strokeStyle, pen.lineWidth] = [ink("ink"), 2];
      pen.beginPath();
      pen.arc(x(shown.chosen.start), y(shown.chosen.length), 7, 0, 2 * Math.PI);
      pen.stroke();
    }
    if (drag) {
      [pen.fillStyle, pen.globalAlpha] = [ink("link"), 0.2];
      pen.fillRect(drag.from, margin.top, drag.to - drag.from, height());
    }
  }

  function nearest(event) {
    const { x, y } = scales();
    let [best, distance] = [null, 12];
    for (const row of shown.rows) {
      const d = Math.hypot(x(row.start) - event.offsetX, y(row.length) - event.offsetY);
      if (d < distance) [best, distance] = [row, d];
    }
    return best;
  }

  function describe(event) {
    const row = nearest(event);
    const time = timeAt(event.offsetX);
    if (row) return `${row.name} ${row.object ?? ""} · ${formatLength(row.length)}`;
    return incidents.filter((i) => micros(i.start) <= time && time <= micros(i.end)).map((i) => `${i.cause} ${i.culprit}`).join("\n");
  }

  canvas.addEventListener("pointerdown", (event) => {
    drag = { from: event.offsetX, to: event.offsetX };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) return void (canvas.title = tame(describe(event)));
    drag.to = event.offsetX;
    draw();
  });
  canvas.addEventListener("pointerup", (event) => {
    const from = drag?.from ?? event.offsetX;
    drag = null;
    if (Math.abs(event.offsetX - from) > 4) app.setRange([timeAt(from), timeAt(event.offsetX)].sort((a, b) => a - b));
    else app.choose(nearest(event) ?? shown.chosen);
  });
  canvas.addEventListener("dblclick", () => app.setRange(null));
  canvas.addEventListener("keydown", (event) => {
    const [from, to] = range();
    const quarter = (to - from) / 4;
    const by = { "+": [1, -1], "=": [1, -1], "-": [-2, 2], ArrowLeft: [-1, -1], ArrowRight: [1, 1] }[event.key];
    if (by && !event.ctrlKey && !event.metaKey) app.setRange([from + by[0] * quarter, to + by[1] * quarter]);
    if (event.key === "Escape") app.setRange(null);
  });
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);

  const present = new Set(work.map((row) => row.layer));
  $("legend").append(...LAYERS.filter((layer) => present.has(layer)).map((layer) => keyed(layer, layer)));
  if (allRows.some((row) => row.error)) $("legend").append(el("span", { class: "keyed alarm" }, "□ failed"));
  for (const cause of new Set(incidents.map((i) => (i.cause in STRIPS ? i.cause : "")))) {
    const swatch = el("span", cause ? { class: "swatch strip", style: colourOf(CAUSE_LAYERS[cause]) } : { class: "swatch" });
    $("legend").append(el("span", { class: "keyed hint" }, swatch, cause + " incident"));
  }

  return (state) => {
    shown = state;
    draw();
  };
}
