// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph.
/* global data, nodes, functions, baseOf, byId, element, fill, hint, percent, change, counterValue, ratioValue,
   ratioText, themeColour, shade, prepareCanvas, fitText */
/* exported FlameGraph */

const ROW_PX = 20;
const NARROWEST_PX = 0.4;
const NOTABLE_PX = 10;
const FEWEST_ROWS = 8;
const MATCH_HUE = 305;

class FlameGraph {
	constructor(state) {
		this.state = state;
		this.view = byId("flame");
		this.canvas = byId("flame-canvas");
		this.zoomed = 0;
		this.selected = 0;
		this.isMatch = null;
		this.view.addEventListener("scroll", () => this.draw());
		this.view.addEventListener("keydown", event => this.onKey(event));
		this.view.addEventListener("focus", () => this.draw());
		this.canvas.addEventListener("mousemove", event => this.select(this.nodeAt(event)));
		this.canvas.addEventListener("click", event => this.zoom(this.nodeAt(event)));
		byId("reset").addEventListener("click", () => this.zoom(0));
	}

	configure(shown, scheme) {
		const next = new Float64Array(nodes.end.length);

		this.shown = shown;
		this.scheme = scheme;
		this.widths = shown.selection.widths(shown.column);
		this.left = new Float64Array(next.length);
		for (let node = 1; node < next.length; node++) {
			next[node] = this.left[node] = next[nodes.parent[node]];
			next[nodes.parent[node]] += this.widths[node];
		}
		this.rows = null;
		fill("flame-legend", scheme.legend().map(item => element("span", {}, item)));
	}

	// isMatch has a flag for each function to highlight, or is null. A node with no width shows its nearest caller that has one.
	show(node, isMatch) {
		while (node && !this.widths[node])
			node = nodes.parent[node];
		this.isMatch = isMatch;
		if (!this.rows || node !== this.zoomed) {
			this.zoomed = this.selected = node;
			byId("reset").disabled = !node;
			this.layOut();
			this.reveal(node);
			this.describe(node);
		}
		this.draw();
	}

	zoom(node) {
		if (node !== undefined)
			this.state.set({ zoom: node });
	}

	// The boxes that match and are not under another match, widest first.
	matches() {
		const found = [];

		for (let node = 1; this.isMatch && node < nodes.end.length; node++) {
			if (this.isMatch[nodes.function[node]] && this.widths[node]) {
				found.push(node);
				node = nodes.end[node] - 1;
			}
		}
		return found.sort((a, b) => this.widths[b] - this.widths[a]);
	}

	goToMatch(step) {
		const found = this.matches();
		const at = found.indexOf(this.zoomed);

		this.zoom(found[(at < 0 && step < 0 ? found.length - 1 : at + step + found.length) % found.length]);
	}

	// Such as "2 of 7", if it is zoomed to a match.
	matchPosition() {
		const found = this.zoomed ? this.matches() : [];

		return found.includes(this.zoomed) ? `${found.indexOf(this.zoomed) + 1} of ${found.length}` : "";
	}

	// Fills this.rows with the boxes that are wide enough to see: the zoomed node's callers and callees.
	layOut() {
		const width = this.view.clientWidth;
		const scale = width / (this.widths[this.zoomed] || 1);

		this.rows = [];
		for (let node = this.zoomed; node >= 0; node = nodes.parent[node])
			this.rows[nodes.depth[node]] = [{ node, x: 0, width }];
		for (let node = this.zoomed + 1; node < nodes.end[this.zoomed]; node++) {
			const level = nodes.depth[node];
			const box = { node, x: (this.left[node] - this.left[this.zoomed]) * scale, width: this.widths[node] * scale };

			if (box.width < NARROWEST_PX)
				node = nodes.end[node] - 1;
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
		const id = nodes.function[node];
		const matches = this.isMatch && this.isMatch[id];

		context.globalAlpha = node < this.zoomed || (this.isMatch && !matches) ? 0.55 : 1;
		context.fillStyle = matches ? shade(MATCH_HUE, 1) : this.scheme.fill(node);
		context.fillRect(x, y, width > 2 ? width - 1 : width, ROW_PX - 1);
		context.fillStyle = context.strokeStyle = ink;
		if (width > 28)
			context.fillText(fitText(context, functions[id].name, width - 8), x + 4, y + ROW_PX / 2);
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
		const y = nodes.depth[node] * ROW_PX;

		this.view.scrollTop = Math.min(y, Math.max(this.view.scrollTop, y + ROW_PX - this.view.clientHeight));
	}

	describe(node) {
		const { selection, isKnown } = this.shown;
		const { name, module } = functions[nodes.function[node]];
		const valueOf = column => selection.widths(column)[node];
		const figures = counter => data.differential ?
			[`base ${counterValue(counter, valueOf(baseOf(counter)))}, new ${counterValue(counter, valueOf(counter))} (`,
				change(valueOf(baseOf(counter)), valueOf(counter)), ")"] :
			[`${node && selection.isApproximate ? "~" : ""}${counterValue(counter, Math.round(valueOf(counter)))} (${percent(valueOf(counter), selection.sum(counter))})`];
		const ratios = data.ratios.filter(ratio => isKnown(ratio.numerator) && isKnown(ratio.denominator));

		fill("flame-detail", [element("strong", {}, name), hint(`${module || ""}${nodes.inlined[node] ? ", inlined" : ""}`),
			...[...data.counters.keys()].filter(isKnown).map(counter => element("span", {}, `${data.counters[counter].name} `, ...figures(counter))),
			...ratios.map(ratio => element("span", {}, `${ratio.name} ${ratioText(ratioValue(ratio, valueOf))}`))]);
	}

	// The node that an arrow key leads to, if any. Down goes to the widest callee.
	neighbour(key) {
		const level = nodes.depth[this.selected];
		const row = this.rows[level] || [];
		const at = row.findIndex(box => box.node === this.selected);
		const callees = (this.rows[level + 1] || []).filter(box => nodes.parent[box.node] === this.selected);
		const box = {
			ArrowLeft: row[at - 1],
			ArrowRight: row[at + 1],
			ArrowUp: level ? { node: nodes.parent[this.selected] } : undefined,
			ArrowDown: callees.sort((a, b) => b.width - a.width)[0],
		}[key];

		return box && box.node;
	}

	onKey(event) {
		if (event.key === "Enter" || event.key === " ")
			this.zoom(this.selected);
		else if (event.key.startsWith("Arrow"))
			this.select(this.neighbour(event.key));
		else
			return;
		this.reveal(this.selected);
		event.preventDefault();
	}
}
