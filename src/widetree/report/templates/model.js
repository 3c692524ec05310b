// The tree and its cuts. A "place" counts leaves from the left; a "sample" is a row of the data.

function unpack(text, Type) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return new Type(bytes.buffer);
}

class Tree {
  constructor(packed) {
    this.children = unpack(packed.children, Int32Array);
    this.heights = unpack(packed.heights, Float64Array);
    this.levels = packed.levels ? unpack(packed.levels, Float64Array) : this.heights;
    this.starts = unpack(packed.starts, Int32Array);
    [this.bottom, this.top] = packed.range;
    const count = (this.count = this.heights.length + 1);
    this.root = 2 * count - 2;
    this.sizes = new Int32Array(this.root + 1).fill(1);
    this.sizes.set(unpack(packed.sizes, Int32Array), count);
    this.x = new Float64Array(this.root + 1);
    this.x.set(unpack(packed.x, Float64Array), count);
    this.sampleAt = new Int32Array(count);
    for (let sample = 0; sample < count; sample++) {
      this.sampleAt[this.starts[sample]] = sample;
      this.x[sample] = this.starts[sample] + 0.5;
    }
  }

  left(node) {
    return this.children[2 * (node - this.count)];
  }

  right(node) {
    return this.children[2 * (node - this.count) + 1];
  }

  height(node) {
    return node < this.count ? this.bottom : this.heights[node - this.count];
  }

  level(node) {
    return node < this.count ? this.bottom : this.levels[node - this.count];
  }

  /** The smallest node that holds the places from `first` to `last`. */
  covering(first, last) {
    let node = this.root;
    while (node >= this.count) {
      const middle = this.starts[this.right(node)];
      if (first < middle && last >= middle) break;
      node = last < middle ? this.left(node) : this.right(node);
    }
    return node;
  }

  /** The largest node over a place that lies wholly at or below a height. */
  under(place, height) {
    let node = this.root;
    while (node >= this.count && this.level(node) > height) {
      node = place < this.starts[this.right(node)] ? this.left(node) : this.right(node);
    }
    return node;
  }
}

/** A label for each place, and the runs of neighbouring places with one label. */
class Clustering {
  constructor(labels) {
    this.labels = labels;
    this.runAt = new Int32Array(labels.length);
    this.edges = [0];
    this.count = labels[0];
    for (let place = 1; place < labels.length; place++) {
      if (labels[place] !== labels[place - 1]) this.edges.push(place);
      this.runAt[place] = this.edges.length - 1;
      this.count = Math.max(this.count, labels[place]);
    }
    this.edges.push(labels.length);
  }

  /** The label of all the places under a node, or -1 for a mix. */
  labelOf(tree, node) {
    const first = tree.starts[node];
    return this.runAt[first] === this.runAt[first + tree.sizes[node] - 1] ? this.labels[first] : -1;
  }

  equals(other) {
    return this.labels.every((label, place) => label === other.labels[place]);
  }
}

/** Cuts with the rules and the numbering of `Tree.cut`. */
class Cuts {
  constructor(tree, topDown) {
    this.tree = tree;
    this.topDown = topDown;
  }

  into(count) {
    const { tree } = this;
    const labels = new Int32Array(tree.count);
    labels[0] = 1;
    for (let i = 0; i < count - 1; i++) {
      labels[tree.starts[tree.right(tree.count + this.topDown[i])]] = 1;
    }
    for (let place = 1; place < tree.count; place++) labels[place] += labels[place - 1];
    return new Clustering(labels);
  }

  countAt(height) {
    const limit = height + 1e-12 * Math.abs(height); // allows for rounding, as Tree.cut does
    let undone = 0;
    while (undone < this.topDown.length && this.levelOf(undone) > limit) undone++;
    return undone + 1;
  }

  /** A height midway between the last merge undone and the first kept. */
  heightFor(count) {
    const { bottom, top } = this.tree;
    if (count === 1) return this.levelOf(0) + 0.02 * (top - bottom);
    const kept = count === this.tree.count ? bottom : this.levelOf(count - 1);
    return kept + (this.levelOf(count - 2) - kept) / 2;
  }

  isTied(count) {
    if (count === 1 || count === this.tree.count) return false;
    const [kept, undone] = [count - 1, count - 2].map((i) => this.tree.heights[this.topDown[i]]);
    return Math.abs(undone - kept) <= 1e-12 * Math.max(Math.abs(undone), Math.abs(kept));
  }

  levelOf(rank) {
    return this.tree.levels[this.topDown[rank]];
  }
}

/** The table of `clusters.csv`, with names that a spreadsheet will not run. */
function clusterTable(data, tree, clustering) {
  const lines = data.names.map((name, sample) => {
    const cell = data.inertNames[sample] ?? name;
    const quoted = /[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
    return `${quoted},${clustering.labels[tree.starts[sample]]}\n`;
  });
  return `sample,cluster\n${lines.join("")}`;
}
