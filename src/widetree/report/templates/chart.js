// The canvas: tree, cluster band, annotation strips, names and heatmap over one zoomable axis.

const FONT = '11px system-ui, "Segoe UI", Helvetica, Arial, sans-serif';
const TREE_TOP = 18;
const TREE_BOTTOM = 290;
const BAND_HEIGHT = 20;
const STRIP_PITCH = 15;
const NAME_PITCH = 8;
const LONGEST_NAME = 130;
const MOST_GAPS = 60;
const FOUND = "#D81B60";

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const rounded = (value, digits) => String(Number(value.toPrecision(digits)));

/** Colours as the 32-bit pixels of an ImageData. */
function pixelsOf(colours) {
  const bytes = colours.flatMap((colour) => [
    ...[1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)),
    255,
  ]);
  return new Uint32Array(Uint8Array.from(bytes).buffer);
}

class Chart {
  constructor(canvas, data, tree) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.data = data;
    this.tree = tree;
    this.from = 0;
    this.to = tree.count;
    this.clustering = null;
    this.found = [];
    this.current = -1;
    this.strips = data.strips.map(({ key, codes, numbers }) => ({
      key,
      pixels: pixelsOf(key.colours),
      codes: unpack(codes, Uint8Array),
      numbers: numbers && unpack(numbers, Float64Array),
    }));
    const { key, steps, columnEdges, rowNames, rowTree } = data.heatmap;
    const edges = unpack(columnEdges, Int32Array);
    const columns = edges.length - 1;
    const columnAt = new Int32Array(tree.count);
    for (let column = 0; column < columns; column++) {
      columnAt.fill(column, edges[column], edges[column + 1]);
    }
    this.heatmap = { key, edges, columns, columnAt, rowNames, steps: unpack(steps, Uint8Array) };
    this.heatmap.rows = this.heatmap.steps.length / columns;
    this.heatmap.pixels = pixelsOf(key.colours);
    this.rowTree = rowTree && new Tree(rowTree);
    this.pen.font = FONT;
    this.longestName = this.widest(data.names);
    this.longestRowName = this.widest(rowNames);
    this.longestHeading = this.widest(this.strips.map((strip) => strip.key.heading));
  }

  /** The pixels from one leaf to the next. */
  get pitch() {
    return (this.right - this.left) / (this.to - this.from);
  }

  xOf(position) {
    return this.left + (position - this.from) * this.pitch;
  }

  positionAt(x) {
    return this.from + (x - this.left) / this.pitch;
  }

  placeAt(x) {
    return clamp(Math.floor(this.positionAt(x)), 0, this.tree.count - 1);
  }

  yOf(height) {
    const share = (height - this.tree.bottom) / (this.ceiling - this.tree.bottom);
    return TREE_BOTTOM - share * (TREE_BOTTOM - TREE_TOP);
  }

  heightAt(y) {
    const share = (TREE_BOTTOM - y) / (TREE_BOTTOM - TREE_TOP);
    return this.tree.bottom + share * (this.ceiling - this.tree.bottom);
  }

  /** The heatmap's row at `y`, or -1. */
  rowAt(y) {
    const row = Math.floor((y - this.heatmapTop) / this.rowPitch);
    return row >= 0 && row < this.heatmap.rows ? row : -1;
  }

  /** Show `span` leaves starting at `from`, as nearly as the tree allows. */
  show(from, span) {
    span = this.allowedSpan(span);
    this.from = clamp(from, 0, this.tree.count - span);
    this.to = this.from + span;
  }

  allowedSpan(span) {
    return clamp(span, Math.min(4, this.tree.count), this.tree.count);
  }

  colourOf(label) {
    const { clusters, unassigned, ink } = this.data.palette;
    return label > 0 ? clusters[(label - 1) % clusters.length] : label === 0 ? unassigned : ink;
  }

  draw() {
    this.measure();
    this.drawAxis();
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(this.left, 0, this.right - this.left, this.height);
    this.pen.clip();
    this.drawTree();
    this.drawPValues();
    this.drawBand();
    this.drawCells();
    this.drawGaps();
    this.drawNames();
    this.drawFound();
    this.pen.restore();
    this.drawMargins();
  }

  measure() {
    const { canvas, tree, heatmap } = this;
    const width = canvas.parentElement.clientWidth;
    this.ratio = window.devicePixelRatio;
    this.rowPitch = heatmap.rows > 60 ? 400 / heatmap.rows : clamp(400 / heatmap.rows, 11, 22);
    this.namesRows = this.rowPitch >= 11 && heatmap.rowNames.length > 0;
    this.left = Math.round(clamp(this.longestHeading + 10, 84, Math.max(84, width / 5)));
    const margin = this.namesRows ? Math.min(this.longestRowName + 10, width / 5) : 4;
    this.right = Math.max(this.left + 40, Math.round(width - margin));
    this.first = Math.floor(this.from);
    this.last = Math.min(Math.ceil(this.to), tree.count) - 1;
    const highest = tree.level(tree.covering(this.first, this.last));
    this.ceiling = tree.bottom + 1.04 * ((highest > tree.bottom ? highest : tree.top) - tree.bottom);
    this.bandTop = TREE_BOTTOM + 4;
    this.stripsTop = this.bandTop + BAND_HEIGHT + 3;
    this.namesTop = this.stripsTop + STRIP_PITCH * this.strips.length + 2;
    this.namesLeaves = this.pitch >= NAME_PITCH;
    this.heatmapTop = Math.round(this.namesTop + (this.namesLeaves ? this.longestName + 8 : 0));
    this.height = Math.ceil(this.heatmapTop + this.rowPitch * heatmap.rows) + 2;
    canvas.width = Math.round(width * this.ratio);
    canvas.height = Math.round(this.height * this.ratio);
    canvas.style.height = `${this.height}px`;
    this.pen.scale(this.ratio, this.ratio);
    this.pen.font = FONT;
    this.pen.textBaseline = "middle";
  }

  drawAxis() {
    const { bottom } = this.tree;
    const rough = (this.ceiling - bottom) / 7;
    const unit = 10 ** Math.floor(Math.log10(rough));
    const step = unit * [1, 2, 5, 10].find((multiple) => multiple * unit >= rough);
    for (let i = 0; i < 9; i++) {
      const tick = (Math.ceil(bottom / step) + i) * step;
      if (!(tick <= this.ceiling)) break;
      const y = Math.round(this.yOf(tick));
      this.box("#EEF0F2", this.left - 3, y, this.right - this.left + 3, 1);
      this.write(rounded(tick, 12), this.left - 7, Math.min(y, TREE_BOTTOM - 3), "right", "#667");
    }
    this.pen.save();
    this.pen.rotate(-Math.PI / 2);
    this.write("Height", -(TREE_TOP + TREE_BOTTOM) / 2, 8, "center", "#667");
    this.pen.restore();
  }

  drawTree() {
    const { tree, clustering } = this;
    this.drawBranches(tree, {
      along: (position) => clamp(this.xOf(position), 0, this.right + 9),
      up: (height) => Math.max(-9, this.yOf(height)),
      colour: (node) => this.colourOf(clustering.labelOf(tree, node)),
      from: this.from,
      to: this.to,
      pitch: this.pitch,
    });
  }

  /** Paint only what can be seen: no node out of view, nothing inside a pixel, no line twice. */
  drawBranches(tree, { along, up, colour, from, to, pitch, sideways }) {
    const { pen, ratio } = this;
    const thick = Math.max(1, Math.round(ratio * (pitch > 6 ? 1.5 : 0.8)));
    const painted = new Set();
    let ink = "";
    const line = (node, a0, a1, u0, u1) => {
      const a = Math.round(Math.min(a0, a1) * ratio - thick / 2);
      const u = Math.round(Math.min(u0, u1) * ratio - thick / 2);
      const wide = Math.round(Math.max(a0, a1) * ratio - thick / 2) - a;
      const tall = Math.round(Math.max(u0, u1) * ratio - thick / 2) - u;
      const identity = ((a * 8192 + u) * 8192 + wide) * 2048 + tall;
      if (painted.has(identity)) return;
      painted.add(identity);
      if (ink !== colour(node)) pen.fillStyle = ink = colour(node);
      if (sideways) pen.fillRect(u, a, tall + thick, wide + thick);
      else pen.fillRect(a, u, wide + thick, tall + thick);
    };
    pen.save();
    pen.resetTransform();
    const pending = [tree.root];
    while (pending.length) {
      const node = pending.pop();
      const [start, size] = [tree.starts[node], tree.sizes[node]];
      if (size === 1 || start > to || start + size < from) continue;
      const height = up(tree.height(node));
      if (size * pitch * ratio <= 1) {
        line(node, along(tree.x[node]), along(tree.x[node]), height, up(tree.bottom));
        continue;
      }
      const children = [tree.left(node), tree.right(node)];
      const ends = children.map((child) => along(tree.x[child]));
      children.forEach((child, i) => line(child, ends[i], ends[i], height, up(tree.height(child))));
      line(node, ends[0], ends[1], height, height);
      pending.push(...children);
    }
    pen.restore();
  }

  drawPValues() {
    const { pen, tree } = this;
    const written = [];
    for (const [node, p] of this.data.pValues) {
      const [x, y] = [this.xOf(tree.x[node]), this.yOf(tree.height(node))];
      if (x < this.left || x > this.right || y < TREE_TOP) continue;
      const text = p > 0 ? `p = ${p < 1e-4 ? p.toExponential(1) : rounded(p, 2)}` : "p ≈ 0";
      const wide = pen.measureText(text).width + 4;
      const start = (node === tree.root ? [x - wide / 2] : [x + 3, x - 3 - wide]).find(
        (at) =>
          at >= this.left &&
          at + wide <= this.right &&
          written.every(([a, b, c]) => at > b || at + wide < a || Math.abs(y - c) > 14),
      );
      if (start === undefined) continue;
      written.push([start, start + wide, y]);
      this.box("#FFFFFFD8", start, y - 15, wide, 13);
      this.write(text, start + 2, y - 8, "left");
      pen.beginPath();
      pen.arc(x, y, 2.5, 0, 2 * Math.PI);
      pen.fill();
    }
  }

  drawBand() {
    const { edges, labels, runAt, count } = this.clustering;
    const { clusters, numbers, unassigned } = this.data.palette;
    const pixels = pixelsOf([unassigned, ...clusters]);
    const codeAt = (place) => labels[place] && 1 + ((labels[place] - 1) % clusters.length);
    this.paintRows(this.bandTop, BAND_HEIGHT, 1, (_, place) => pixels[codeAt(place)]);
    for (let run = runAt[this.first]; count > 0 && run <= runAt[this.last]; run++) {
      const label = labels[edges[run]];
      const start = Math.max(this.left, this.xOf(edges[run]));
      const freeWidth = Math.min(this.right, this.xOf(edges[run + 1])) - start;
      if (label && freeWidth >= 6.5 * String(label).length + 1) {
        const ink = numbers[(label - 1) % numbers.length];
        this.write(String(label), start + freeWidth / 2, this.bandTop + 11, "center", ink);
      }
    }
  }

  drawCells() {
    this.strips.forEach(({ pixels, codes }, index) => {
      const pixelAt = (_, place) => pixels[codes[this.tree.sampleAt[place]]];
      this.paintRows(this.stripsTop + index * STRIP_PITCH, STRIP_PITCH - 2, 1, pixelAt);
    });
    const { rows, columns, columnAt, steps, pixels } = this.heatmap;
    const pixelAt = (row, place) => pixels[steps[row * columns + columnAt[place]]];
    this.paintRows(this.heatmapTop, rows * this.rowPitch, rows, pixelAt);
  }

  /** Fill the chart's width with rows whose colours come from the place under each pixel. */
  paintRows(top, height, rows, pixelAt) {
    const { ratio } = this;
    const wide = Math.round((this.right - this.left) * ratio);
    const tall = Math.round(height * ratio);
    const places = Int32Array.from({ length: wide }, (_, i) =>
      this.placeAt(this.left + (i + 0.5) / ratio),
    );
    const image = new ImageData(wide, tall);
    const pixels = new Uint32Array(image.data.buffer);
    for (let y = 0, previous = -1; y < tall; y++) {
      const row = Math.floor(((y + 0.5) * rows) / tall);
      if (row === previous) pixels.copyWithin(y * wide, (y - 1) * wide, y * wide);
      else for (let i = 0; i < wide; i++) pixels[y * wide + i] = pixelAt(row, places[i]);
      previous = row;
    }
    this.pen.putImageData(image, Math.round(this.left * ratio), Math.round(top * ratio));
  }

  drawGaps() {
    const { edges, runAt } = this.clustering;
    if (runAt[this.last] - runAt[this.first] > MOST_GAPS) return;
    for (let run = runAt[this.first] + 1; run <= runAt[this.last]; run++) {
      const narrowest = Math.min(edges[run] - edges[run - 1], edges[run + 1] - edges[run]);
      const gap = Math.min(3, Math.floor((narrowest * this.pitch) / 2));
      this.box("#FFF", Math.round(this.xOf(edges[run]) - gap / 2), this.bandTop, gap, this.height);
    }
  }

  drawNames() {
    if (!this.namesLeaves) return;
    const { pen } = this;
    pen.save();
    pen.rotate(-Math.PI / 2);
    pen.font = FONT.replace("11", Math.min(11, this.pitch + 0.5));
    for (let place = this.first; place <= this.last; place++) {
      const name = this.fitted(this.data.names[this.tree.sampleAt[place]], this.longestName);
      const ink = place === this.current ? FOUND : undefined;
      this.write(name, -this.namesTop - 2, this.xOf(place + 0.5), "right", ink);
    }
    pen.restore();
  }

  drawFound() {
    const { pen } = this;
    const marks = new Set();
    for (const place of this.found) {
      if (place >= this.first && place <= this.last) marks.add(Math.round(this.xOf(place + 0.5)));
    }
    pen.fillStyle = pen.strokeStyle = FOUND;
    for (const x of marks) pen.fillRect(x - 2, TREE_BOTTOM - 4, 4, 7);
    if (this.current < 0) return;
    const wide = Math.max(this.pitch, 3) + 2;
    const start = this.xOf(this.current + 0.5) - wide / 2;
    pen.lineWidth = 1.5;
    pen.strokeRect(start, this.bandTop - 1, wide, this.height - this.bandTop);
  }

  drawMargins() {
    const heading = (text, y) => this.write(this.fitted(text, this.left - 8), this.left - 7, y);
    heading("Cluster", this.bandTop + 11);
    this.strips.forEach(({ key }, i) => heading(key.heading, this.stripsTop + i * STRIP_PITCH + 7));
    const yOfRow = (position) => this.heatmapTop + position * this.rowPitch;
    if (this.namesRows) {
      const freeWidth = this.canvas.parentElement.clientWidth - this.right - 6;
      this.heatmap.rowNames.forEach((name, row) => {
        this.write(this.fitted(name, freeWidth), this.right + 6, yOfRow(row + 0.5), "left");
      });
    }
    const { rowTree } = this;
    if (!rowTree) return;
    const share = (height) => (height - rowTree.bottom) / (rowTree.top - rowTree.bottom);
    this.drawBranches(rowTree, {
      along: yOfRow,
      up: (height) => this.left - 4 - 70 * share(height),
      colour: () => "#667",
      from: 0,
      to: rowTree.count,
      pitch: Math.min(this.rowPitch, 6),
      sideways: true,
    });
  }

  box(colour, x, y, width, height) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  write(text, x, y, align = "right", colour = this.data.palette.ink) {
    this.pen.fillStyle = colour;
    this.pen.textAlign = align;
    this.pen.fillText(text, x, y);
  }

  /** Text that fits in `freeWidth` pixels, having lost its middle if need be. */
  fitted(text, freeWidth) {
    if (this.pen.measureText(text).width <= freeWidth) return text;
    const letters = Array.from(text);
    for (let kept = Math.min(letters.length >> 1, 24); kept > 0; kept--) {
      const short = `${letters.slice(0, kept).join("")}…${letters.slice(-kept).join("")}`;
      if (this.pen.measureText(short).width <= freeWidth) return short;
    }
    return "…";
  }

  /** The width of the widest text, judged from those with about the most characters. */
  widest(texts) {
    const most = texts.reduce((length, text) => Math.max(length, text.length), 0);
    const long = texts.filter((text) => texts.length < 500 || text.length === most).slice(-500);
    const widths = long.map((text) => this.pen.measureText(text).width);
    return Math.min(LONGEST_NAME, Math.max(0, ...widths) + 4);
  }
}
