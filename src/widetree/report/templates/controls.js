// What the reader can do: zoom, pan, find, cut, download and copy.

const MOST_LISTED = 100;
const FOUND_SPAN = 50;

const byId = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en");

const data = JSON.parse(byId("data").textContent);
const tree = new Tree(data.tree);
const cuts = new Cuts(tree, unpack(data.topDown, Int32Array));
const reported = new Clustering(unpack(data.labels, Int32Array));
const reportedIsCut = reported.equals(cuts.into(clamp(reported.count, 1, tree.count)));
const chart = new Chart(byId("chart"), data, tree);
let cutHeight = 0;
let isDragging = false;
let frameIsDue = false;
let foldedNames = null;

/** Users' text enters the page only here and through textContent, so it is never markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function swatch(colour, className = "swatch") {
  const made = element("span", className);
  made.style.background = colour;
  return made;
}

function pointOf(event) {
  const { left, top } = chart.canvas.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

function redraw() {
  const span = Math.min(Math.ceil(chart.to), tree.count) - Math.floor(chart.from);
  byId("showing").textContent =
    span < tree.count
      ? `${counted(span)} of ${counted(tree.count)} samples in view`
      : `All ${counted(tree.count)} samples in view`;
  if (frameIsDue) return;
  frameIsDue = true;
  requestAnimationFrame(paint);
}

function paint() {
  frameIsDue = false;
  chart.draw();
  const line = byId("cut-line");
  const y = chart.yOf(cutHeight);
  line.style.top = `${clamp(y, 8, TREE_BOTTOM)}px`;
  line.style.left = `${chart.left}px`;
  line.style.width = `${chart.right - chart.left}px`;
  line.classList.toggle("idle", y < 8 || (chart.clustering === reported && !reportedIsCut));
}

// Cuts

function adopt(clustering, height) {
  const changed = clustering !== chart.clustering;
  chart.clustering = clustering;
  cutHeight = height;
  const { count } = clustering;
  const isReported = clustering === reported;
  const isCut = !isReported || reportedIsCut;
  const summary = `${counted(count)} cluster${count === 1 ? "" : "s"}`;
  if (document.activeElement !== byId("count")) byId("count").value = count;
  if (document.activeElement !== byId("height")) {
    byId("height").value = isCut ? briefHeight(height) : "";
  }
  byId("cut-handle").textContent = isCut ? `↕ k = ${count}` : "↕ cut";
  byId("cut-line").setAttribute("aria-valuenow", count);
  byId("restore").disabled = isReported;
  byId("cut-note").textContent =
    (isReported ? `${summary}, as reported.` : `${summary} from your cut, not the reported ones.`) +
    (isCut && cuts.isTied(count) ? " This cut falls between merges of equal height." : "");
  if (changed && !isDragging) listClusters();
  if (changed) describeFound();
  redraw();
}

/** The fewest digits, from four up, that give the same clusters. */
function briefHeight(height) {
  let digits = 4;
  const count = cuts.countAt(height);
  while (digits < 17 && cuts.countAt(Number(rounded(height, digits))) !== count) digits++;
  return rounded(height, digits);
}

function cutInto(count, height = cuts.heightFor(count)) {
  if (reportedIsCut && count === reported.count) adopt(reported, height);
  else if (chart.clustering !== reported && count === chart.clustering.count) {
    adopt(chart.clustering, height);
  } else adopt(cuts.into(count), height);
}

function cutAt(height) {
  cutInto(cuts.countAt(height), height);
}

function restore() {
  adopt(reported, cuts.heightFor(clamp(reported.edges.length - 1, 1, tree.count)));
}

function listClusters() {
  const { labels, count } = chart.clustering;
  const strips = chart.strips.filter((strip) => !strip.numbers).slice(0, 3);
  const sizes = new Int32Array(count + 1);
  for (const label of labels) sizes[label]++;
  const listed = Array.from(sizes.keys())
    .filter((label) => sizes[label])
    .sort((a, b) => sizes[b] - sizes[a])
    .slice(0, MOST_LISTED)
    .sort((a, b) => (a || Infinity) - (b || Infinity));
  const placesOf = new Map(listed.map((label) => [label, []]));
  labels.forEach((label, place) => placesOf.get(label)?.push(place));

  const rows = Array.from(placesOf, ([label, places]) => {
    const samples = places.map((place) => tree.sampleAt[place]);
    const zoom = element("button", "link", swatch(chart.colourOf(label)), label || "unassigned");
    zoom.title = "Zoom to this cluster";
    zoom.onclick = () => {
      showPlaces(places[0], places.at(-1) + 1);
      byId("explorer").scrollIntoView();
    };
    const names = samples.slice(0, 4).map((sample) => data.names[sample]);
    const details = strips.length
      ? strips.map((strip) => composition(strip, samples))
      : [element("td", "", names.join(", ") + (samples.length > 4 ? ", …" : ""))];
    const size = element("td", "number", counted(samples.length));
    return element("tr", "", element("td", "", zoom), size, ...details);
  });
  const headings = strips.length ? strips.map((strip) => strip.key.heading) : ["Members"];
  const head = [element("th", "", "Cluster"), element("th", "number", "Samples")];
  head.push(...headings.map((heading) => element("th", "", heading)));
  byId("clusters").replaceChildren(
    element("thead", "", element("tr", "", ...head)),
    element("tbody", "", ...rows),
  );
  byId("clusters-note").hidden = count <= MOST_LISTED;
}

function composition({ key, codes }, samples) {
  const counts = key.names.map(() => 0);
  for (const sample of samples) counts[codes[sample]]++;
  const present = Array.from(counts.keys()).filter((code) => counts[code]);
  const bar = element("div", "bar");
  for (const code of present) {
    bar.appendChild(swatch(key.colours[code], "")).style.flexGrow = counts[code];
  }
  const parts = present
    .sort((a, b) => counts[b] - counts[a])
    .map((code) => `${key.names[code]} (${counted(counts[code])})`);
  const cell = element("td", "", bar, parts.slice(0, 3).join(", ") + (parts[3] ? ", …" : ""));
  cell.title = parts.join("\n");
  return cell;
}

function download() {
  // Without the byte-order mark, Excel garbles accented names.
  const text = `\ufeff${clusterTable(data, tree, chart.clustering)}`;
  const table = new Blob([text], { type: "text/csv;charset=utf-8" });
  const link = element("a");
  link.href = URL.createObjectURL(table);
  link.download = `clusters-k${chart.clustering.count}.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// Zooming and finding

function showPlaces(from, to) {
  const span = chart.allowedSpan(to - from);
  chart.show((from + to - span) / 2, span);
  redraw();
}

function zoom(factor, about = (chart.from + chart.to) / 2) {
  const before = chart.to - chart.from;
  const span = chart.allowedSpan(before * factor);
  chart.show(about - ((about - chart.from) * span) / before, span);
  redraw();
}

function pan(leaves) {
  chart.show(chart.from + leaves, chart.to - chart.from);
  redraw();
}

function find() {
  const query = byId("find").value.trim().toLowerCase();
  foldedNames ??= Array.from(tree.sampleAt, (sample) => data.names[sample].toLowerCase());
  chart.found = [];
  if (query) foldedNames.forEach((name, place) => name.includes(query) && chart.found.push(place));
  visit(chart.found.find((place) => foldedNames[place] === query) ?? chart.found[0] ?? -1);
}

function visit(place) {
  chart.current = place;
  describeFound();
  if (place < 0) return redraw();
  const legible = (chart.right - chart.left) / NAME_PITCH;
  const span = chart.namesLeaves ? chart.to - chart.from : Math.min(FOUND_SPAN, legible - 1);
  showPlaces(place + 0.5 - span / 2, place + 0.5 + span / 2);
}

function describeFound() {
  const { found, current, clustering } = chart;
  let text = byId("find").value.trim() ? "No sample has that name." : "";
  if (current >= 0) {
    const label = clustering.labels[current];
    text = `${data.names[tree.sampleAt[current]]} is ${label ? `in cluster ${label}` : "unassigned"}`;
    if (found.length > 1) {
      text += ` (match ${counted(found.indexOf(current) + 1)} of ${counted(found.length)}; `;
      text += "Enter for the next)";
    }
  }
  byId("found").textContent = text;
}

// The tooltip and the legends

function describePoint({ x, y }) {
  const place = chart.placeAt(x);
  const sample = tree.sampleAt[place];
  const lines = [`Cluster: ${chart.clustering.labels[place] || "unassigned"}`];
  for (const { key, codes, numbers } of chart.strips) {
    const number = numbers && (isNaN(numbers[sample]) ? "unknown" : rounded(numbers[sample], 7));
    lines.push(`${key.heading}: ${number ?? key.names[codes[sample]]}`);
  }
  const row = chart.rowAt(y);
  if (row >= 0) lines.push(describeCell(row, chart.heatmap.columnAt[place]));
  return [element("b", "", data.names[sample]), ...lines.map((line) => element("div", "", line))];
}

function describeCell(row, column) {
  const { key, steps, columns, edges, rowNames } = chart.heatmap;
  const [low, high] = key.limits;
  const step = steps[row * columns + column];
  const top = key.colours.length - 2;
  const relation = step === 0 ? "≤" : step === top ? "≥" : "≈";
  const unit = (high - low) / top;
  const middle = low + step * unit;
  // No more digits than a byte can carry.
  const digits = clamp(Math.ceil(Math.log10(Math.abs(middle) / unit)), 1, 15) || 1;
  const value = Math.abs(middle) < unit / 2 ? 0 : rounded(middle, digits);
  const averaged = edges[column + 1] - edges[column];
  return (
    (rowNames.length ? `${rowNames[row]}: ` : "") +
    (step > top ? "missing" : `${key.heading} ${relation} ${value}`) +
    (averaged > 1 ? ` (mean of ${counted(averaged)} neighbours)` : "")
  );
}

function showTip(event) {
  const point = pointOf(event);
  const tip = byId("tip");
  tip.hidden = event.buttons > 0 || point.x < chart.left || point.x > chart.right;
  if (tip.hidden) return;
  tip.replaceChildren(...describePoint(point));
  const flips = point.x + tip.offsetWidth + 16 > chart.right;
  tip.style.left = `${Math.max(0, flips ? point.x - tip.offsetWidth - 12 : point.x + 16)}px`;
  tip.style.top = `${point.y + 16}px`;
}

function legend({ heading, colours, names, ends }) {
  const entries = names.map((name, code) => element("span", "entry", swatch(colours[code]), name));
  if (ends) {
    const stops = colours.slice(0, -1).filter((_, step) => step % 2 === 0);
    const ramp = swatch(`linear-gradient(to right, ${stops.join()})`, "ramp");
    entries.push(element("span", "entry", ends[0], ramp, ends[1]));
  }
  return element("div", "legend", element("b", "", heading), ...entries);
}

// Wiring

/** Call `move` with each pointer event from a press on `target` until its release. */
function onDrag(target, move, end = () => {}) {
  let last = null;
  target.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    target.setPointerCapture(event.pointerId);
    last = pointOf(event);
  });
  target.addEventListener("pointermove", (event) => {
    if (!last) return;
    const point = pointOf(event);
    move(point, last);
    last = point;
  });
  for (const type of ["pointerup", "pointercancel"]) {
    target.addEventListener(type, () => {
      last = null;
      end();
    });
  }
}

function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

onDrag(chart.canvas, (point, last) => pan((last.x - point.x) / chart.pitch));
onDrag(
  byId("cut-line"),
  ({ y }) => {
    isDragging = tree.count > 2000; // the list of clusters can wait for the release
    cutAt(chart.heightAt(clamp(y, 8, TREE_BOTTOM)));
  },
  () => {
    isDragging = false;
    listClusters();
  },
);
chart.canvas.parentElement.addEventListener(
  "wheel",
  (event) => {
    const { x, y } = pointOf(event);
    const pixels = event.deltaMode ? 30 : 1;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      event.preventDefault();
      return pan((event.deltaX * pixels) / chart.pitch);
    }
    // Below the tree, or with nothing left to zoom out of, the wheel scrolls the page as usual.
    const spent = event.deltaY > 0 && chart.to - chart.from >= tree.count;
    if (!event.ctrlKey && (y > TREE_BOTTOM || spent)) return;
    event.preventDefault();
    const about = chart.positionAt(clamp(x, chart.left, chart.right));
    zoom(Math.exp(clamp(event.deltaY * pixels, -300, 300) / 300), about);
  },
  { passive: false },
);
chart.canvas.ondblclick = (event) => {
  const { x, y } = pointOf(event);
  const place = chart.placeAt(x);
  if (y <= TREE_BOTTOM) {
    const node = tree.under(place, chart.heightAt(y - 4));
    return showPlaces(tree.starts[node], tree.starts[node] + tree.sizes[node]);
  }
  const { edges, runAt } = chart.clustering;
  showPlaces(edges[runAt[place]], edges[runAt[place] + 1]);
};
chart.canvas.onpointermove = showTip;
chart.canvas.onpointerleave = () => (byId("tip").hidden = true);
onKeys(chart.canvas, {
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
  0: () => showPlaces(0, tree.count),
  ArrowLeft: () => pan((chart.from - chart.to) / 5),
  ArrowRight: () => pan((chart.to - chart.from) / 5),
});
onKeys(byId("cut-line"), {
  ArrowUp: () => cutInto(Math.max(1, chart.clustering.count - 1)),
  ArrowDown: () => cutInto(Math.min(tree.count, chart.clustering.count + 1)),
});
onKeys(byId("find"), {
  Enter: ({ shiftKey }) => {
    const { found, current } = chart;
    if (found.length) visit(found.at((found.indexOf(current) + (shiftKey ? -1 : 1)) % found.length));
  },
});
byId("find").oninput = find;
byId("zoom-in").onclick = () => zoom(0.5);
byId("zoom-out").onclick = () => zoom(2);
byId("zoom-all").onclick = () => showPlaces(0, tree.count);
byId("count").oninput = ({ target }) => {
  if (target.value && target.validity.valid) cutInto(target.valueAsNumber);
};
byId("height").oninput = ({ target }) => {
  if (Number.isFinite(target.valueAsNumber)) cutAt(target.valueAsNumber);
};
byId("count").onblur = byId("height").onblur = () => adopt(chart.clustering, cutHeight);
byId("restore").onclick = restore;
byId("download").onclick = download;
byId("copy").onclick = async ({ target }) => {
  getSelection().selectAllChildren(byId("methods"));
  try {
    await navigator.clipboard.writeText(byId("methods").textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected: press Ctrl-C or ⌘C";
  }
};
window.addEventListener("resize", redraw);

byId("legends").append(...[...data.strips, data.heatmap].map(({ key }) => legend(key)));
restore();
paint();
