// SPDX-License-Identifier: GPL-2.0-or-later
// Draws the views from the state, and turns the controls into changes of it.
/* global data, LEAST_SHARE, nodes, functions, baseOf, byId, element, fill, percent, isDark, showHeader, showTotals, showContexts,
   showDetails, colourSchemes, ViewState, Narrowing, FlameGraph, FunctionTable, Timeline */

// A flag for each function, or null for no query. Names such as "operator[]" match as typed; anything else may be a regular expression.
function findMatches(query) {
	const matchesOf = test => Uint8Array.from(functions, ({ name }, id) => id && test(name));
	const lower = query.toLowerCase();
	const literal = query && matchesOf(name => name.toLowerCase().includes(lower));

	if (!query || literal.includes(1))
		return literal || null;
	try {
		const pattern = new RegExp(query, "i");

		return matchesOf(name => pattern.test(name));
	} catch (error) {
		return literal;
	}
}

class Report {
	constructor() {
		this.state = new ViewState(() => this.render());
		this.drawn = new Map();
		this.schemes = colourSchemes();
		this.narrowing = new Narrowing(this.state);
		this.flame = new FlameGraph(this.state);
		this.table = new FunctionTable(this.state);
		this.timeline = data.timeline && new Timeline(this.state, this.narrowing);
		byId("timeline-box").hidden = !this.timeline;
		byId("selection").hidden = !this.timeline && data.differential;
		byId("side-box").hidden = !data.differential;
		fill("width", data.counters.map(({ name }) => element("option", { value: name }, name)));
		fill("colour", this.schemes.map(([label]) => element("option", { value: label }, label)));
		this.listen();
		this.render();
	}

	listen() {
		const { state } = this;
		const on = (id, type, action) => byId(id).addEventListener(type, action);

		on("width", "change", () => state.set({ width: byId("width").value, sort: "" }));
		for (const id of ["side", "colour"])
			on(id, "change", () => state.set({ [id]: byId(id).value }));
		on("search", "input", () => state.set({ search: byId("search").value }, "typing"));
		on("search", "keydown", event => event.key === "Enter" && this.flame.goToMatch(event.shiftKey ? -1 : 1));
		on("open", "click", () => state.set({ function: nodes.function[this.flame.zoomed] }));
		on("close", "click", () => state.set({ function: 0 }));
		on("theme", "click", () => {
			document.documentElement.dataset.theme = isDark() ? "light" : "dark";
			this.render();
		});
		addEventListener("resize", () => this.render());
		addEventListener("keydown", event => {
			if (event.key === "Escape")
				this.escape();
			else if (event.key === "/" && event.target !== byId("search"))
				byId("search").focus();
			else
				return;
			event.preventDefault();
		});
	}

	// Each press undoes one more layer.
	escape() {
		if (this.timeline && this.timeline.cancelDrag())
			return;
		if (this.state.get("zoom") || this.state.get("search"))
			this.state.set({ zoom: 0, search: "" });
		else if (this.state.get("function"))
			this.state.set({ function: 0 });
		else
			this.narrowing.clear();
	}

	// Calls draw unless it was last called with the same inputs.
	whenChanged(name, inputs, draw) {
		const before = this.drawn.get(name);

		this.drawn.set(name, inputs);
		if (!before || inputs.some((input, i) => input !== before[i]))
			draw();
	}

	// What all views share. A counter that the selection lacks gives way to samples.
	currentView() {
		const { state, narrowing } = this;
		const named = data.counters.findIndex(({ name }) => name === state.get("width"));
		const wanted = named < 0 ? data.first_counter : named;

		this.whenChanged("narrowing", ["comm", "pid", "tid", "time"].map(key => state.get(key)), () => narrowing.update());
		this.whenChanged("search", [state.get("search")], () => this.isMatch = findMatches(state.get("search")));
		const counter = narrowing.flaw(wanted) ? 0 : wanted;

		return { selection: narrowing.selection, counter, isMatch: this.isMatch, isKnown: index => !narrowing.flaw(index),
			column: data.differential && state.get("side") === "base" ? baseOf(counter) : counter };
	}

	render() {
		const { state, narrowing } = this;
		const view = this.currentView();
		const { selection, counter, column, isMatch } = view;
		const scheme = this.schemes.find(([label]) => label === state.get("colour")) || this.schemes[0];
		const looks = [isDark(), innerWidth];
		const focused = document.activeElement.dataset.key;

		this.whenChanged("totals", [selection, counter], () => {
			narrowing.draw(counter);
			showTotals(view, narrowing.span);
			showContexts(counter, narrowing.isActive);
		});
		this.whenChanged("timeline", [selection, ...looks], () => this.timeline && this.timeline.draw());
		this.whenChanged("flame", [selection, column, scheme, ...looks], () => this.flame.configure(view, scheme[1](selection, counter)));
		this.flame.show(state.index("zoom", nodes.depth.length), isMatch);
		this.whenChanged("table", [selection, counter, isMatch, state.get("sort"), innerWidth], () => this.table.draw(view));
		if (focused && document.activeElement === document.body)
			this.focusOn(focused);
		this.renderDetails(view);
		this.setControls(view, scheme[0]);
	}

	// A redraw replaces the button that had the focus.
	focusOn(key) {
		const button = [...byId("functions").querySelectorAll("button")].find(({ dataset }) => dataset.key === key);

		(button || byId("flame")).focus({ preventScroll: !button });
	}

	renderDetails(view) {
		const id = this.state.index("function", functions.length);
		const [before] = this.drawn.get("details") || [id];

		this.whenChanged("details", [id, view.selection, view.counter], () => showDetails(id, view, this.state));
		if (id && id !== before) {
			byId("details").focus({ preventScroll: true });
			byId("details").scrollIntoView({ block: "nearest" });
		} else if (before && !id) {
			this.focusOn(`function ${before}`);
		}
	}

	setControls({ selection, counter, column, isMatch }, colour) {
		const position = this.flame.matchPosition();

		this.narrowing.setControls();
		byId("width").value = data.counters[counter].name;
		byId("side").value = column === counter ? "new" : "base";
		byId("colour").value = colour;
		if (byId("search").value !== this.state.get("search"))
			byId("search").value = this.state.get("search");
		byId("open").disabled = !this.flame.zoomed;
		fill("matches", [isMatch ? `in ${selection.isApproximate ? "~" : LEAST_SHARE ? "≥" : ""}${percent(selection.covered(column, isMatch), selection.sum(column))} ` +
			`of ${data.counters[counter].name}${position ? `; box ${position}` : ""}` : ""]);
	}
}

document.documentElement.dataset.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
showHeader();
new Report();
performance.mark("drawn");
