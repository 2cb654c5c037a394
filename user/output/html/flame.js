// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph. data.tree lists its nodes in preorder, a column for each field; node 0 is the root.
/* global data, byId, element, fill, percent, change, counterValue, ratioValue, ratioText, themeColour,
   shade, prepareCanvas, fitText */
/* exported FlameGraph */

const ROW_PX = 20;
const NARROWEST_PX = 0.4;
const NOTABLE_PX = 10;
const FEWEST_ROWS = 8;
const MATCH_HUE = 305;

class FlameGraph {
	constructor() {
		this.view = byId("flame");
		this.canvas = byId("flame-canvas");
		this.zoomed = 0;
		this.selected = 0;
		this.matching = null;
		this.link();
		this.view.addEventListener("scroll", () => this.draw());
		this.view.addEventListener("keydown", event => this.onKey(event));
		this.view.addEventListener("focus", () => this.draw());
		this.canvas.addEventListener("mousemove", event => this.select(this.nodeAt(event)));
		this.canvas.addEventListener("click", event => this.zoom(this.nodeAt(event)));
		byId("reset").addEventListener("click", () => this.zoom(0));
	}

	// Finds each node's parent, and the index at which its subtree ends.
	link() {
		const { depth } = data.tree;
		const path = [];

		this.parent = new Int32Array(depth.length);
		this.end = new Int32Array(depth.length).fill(depth.length);
		depth.forEach((level, node) => {
			while (path.length > level)
				this.end[path.pop()] = node;
			this.parent[node] = level ? path[level - 1] : -1;
			path.push(node);
		});
	}

	configure(counter, side, scheme) {
		const next = new Float64Array(this.end.length);

		this.counter = counter;
		this.scheme = scheme;
		this.widths = (side === "base" ? data.tree.base : data.tree.values)[counter];
		this.left = new Float64Array(this.end.length);
		for (let node = 1; node < next.length; node++) {
			next[node] = this.left[node] = next[this.parent[node]];
			next[this.parent[node]] += this.widths[node];
		}
		fill("flame-legend", scheme.legend().map(item => element("span", {}, item)));
		this.zoom(this.widths[this.zoomed] ? this.zoomed : 0);
	}

	// Highlights the frames that pass @test, or none for null. Returns the share of stacks with one.
	search(test) {
		let covered = 0;

		this.matching = test && data.frames.map((frame, index) => index !== data.tree.frame[0] && test(frame.name));
		for (let node = 0; test && node < this.end.length; node++) {
			if (this.matching[data.tree.frame[node]]) {
				covered += this.widths[node];
				node = this.end[node] - 1;
			}
		}
		this.draw();
		return percent(covered, this.widths[0]);
	}

	zoom(node) {
		if (node === undefined)
			return;
		this.zoomed = this.selected = node;
		byId("reset").disabled = !node;
		this.layOut();
		this.reveal(node);
		this.describe(node);
	}

	// Fills this.rows with the boxes that are wide enough to see: the zoomed node's callers and callees.
	layOut() {
		const width = this.view.clientWidth;
		const scale = width / (this.widths[this.zoomed] || 1);

		this.rows = [];
		for (let node = this.zoomed; node >= 0; node = this.parent[node])
			this.rows[data.tree.depth[node]] = [{ node, x: 0, width }];
		for (let node = this.zoomed + 1; node < this.end[this.zoomed]; node++) {
			const level = data.tree.depth[node];
			const box = { node, x: (this.left[node] - this.left[this.zoomed]) * scale, width: this.widths[node] * scale };

			if (box.width < NARROWEST_PX)
				node = this.end[node] - 1;
			else if (this.rows[level])
				this.rows[level].push(box);
			else
				this.rows[level] = [box];
		}
		// Slivers that run deeper than the rest are a scroll away, and leave no empty space.
		const notable = this.rows.filter(row => row.some(box => box.width >= NOTABLE_PX)).length;

		this.view.style.height = `${Math.max(Math.min(notable + 1, this.rows.length), FEWEST_ROWS) * ROW_PX}px`;
		byId("flame-space").style.height = `${this.rows.length * ROW_PX}px`;
		this.canvas.style.width = `${width}px`;
		this.draw();
	}

	// The canvas covers only the rows in sight: a browser refuses one as tall as a deep recursion.
	draw() {
		const height = Math.min(this.view.clientHeight, this.rows.length * ROW_PX);
		const top = this.view.scrollTop;
		const context = prepareCanvas(this.canvas, this.view.clientWidth, height);
		const ink = themeColour("--text");

		for (let level = Math.floor(top / ROW_PX); level < this.rows.length && level * ROW_PX < top + height; level++)
			for (const box of this.rows[level])
				this.drawBox(context, box, level * ROW_PX - top, ink);
	}

	drawBox(context, { node, x, width }, y, ink) {
		const frame = data.tree.frame[node];
		const matches = this.matching && this.matching[frame];

		context.globalAlpha = node < this.zoomed || (this.matching && !matches) ? 0.55 : 1;
		context.fillStyle = matches ? shade(MATCH_HUE, 1) : this.scheme.fill(node);
		context.fillRect(x, y, width > 2 ? width - 1 : width, ROW_PX - 1);
		context.fillStyle = context.strokeStyle = ink;
		if (width > 28)
			context.fillText(fitText(context, data.frames[frame].name, width - 8), x + 4, y + ROW_PX / 2);
		if (node === this.selected && (node || document.activeElement === this.view))
			context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 1), ROW_PX - 2);
	}

	nodeAt(event) {
		const row = this.rows[Math.floor((event.offsetY + this.view.scrollTop) / ROW_PX)] || [];
		const box = row.find(({ x, width }) => event.offsetX >= x && event.offsetX < x + width);

		return box && box.node;
	}

	select(node) {
		if (node === undefined || node === this.selected)
			return;
		this.selected = node;
		this.describe(node);
		this.draw();
	}

	reveal(node) {
		const y = data.tree.depth[node] * ROW_PX;

		this.view.scrollTop = Math.min(y, Math.max(this.view.scrollTop, y + ROW_PX - this.view.clientHeight));
	}

	describe(node) {
		const frame = data.frames[data.tree.frame[node]];
		const valueOf = counter => data.tree.values[counter][node];
		const counts = data.counters.map(({ name }, counter) => element("span", {},
			`${name} ${counterValue(counter, valueOf(counter))} (`,
			data.differential ? change(data.tree.base[counter][node], valueOf(counter)) :
				percent(valueOf(counter), data.tree.values[counter][0]), ")"));

		fill("flame-detail", [element("strong", {}, frame.name),
			element("span", { className: "hint" }, `${frame.module || ""}${frame.inlined ? ", inlined" : ""}`),
			...counts,
			...data.ratios.map(ratio => element("span", {}, `${ratio.name} ${ratioText(ratioValue(ratio, valueOf))}`))]);
	}

	// The node that an arrow key leads to, if any. Down goes to the widest callee.
	neighbour(key) {
		const level = data.tree.depth[this.selected];
		const row = this.rows[level] || [];
		const at = row.findIndex(box => box.node === this.selected);
		const callees = (this.rows[level + 1] || []).filter(box => this.parent[box.node] === this.selected);
		const box = {
			ArrowLeft: row[at - 1],
			ArrowRight: row[at + 1],
			ArrowUp: level ? { node: this.parent[this.selected] } : undefined,
			ArrowDown: callees.sort((a, b) => b.width - a.width)[0],
		}[key];

		return box && box.node;
	}

	onKey(event) {
		if (event.key === "Enter" || event.key === " ")
			this.zoom(this.selected);
		else if (event.key === "Escape")
			this.zoom(0);
		else if (event.key.startsWith("Arrow"))
			this.select(this.neighbour(event.key));
		else
			return;
		this.reveal(this.selected);
		event.preventDefault();
	}
}
