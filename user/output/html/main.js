// SPDX-License-Identifier: GPL-2.0-or-later
// Joins the controls to the views.
/* global data, byId, element, fill, isDark, showSummary, showContexts, colourSchemes, FlameGraph, FunctionTable, Timeline */

// Names such as "operator[]" or "[kernel]" match as typed; anything else may be a regular expression.
function nameTest(query) {
	const literal = name => name.toLowerCase().includes(query.toLowerCase());

	if (!query)
		return null;
	if (data.frames.some(frame => literal(frame.name)))
		return literal;
	try {
		const pattern = new RegExp(query, "i");

		return name => pattern.test(name);
	} catch (error) {
		return literal;
	}
}

class Report {
	constructor() {
		this.schemes = colourSchemes();
		this.flame = new FlameGraph();
		this.table = new FunctionTable();
		this.timeline = data.timeline && new Timeline();
		byId("timeline-section").hidden = !this.timeline;
		byId("side-box").hidden = !data.differential;
		fill("width", data.counters.map(({ name }, value) => element("option", { value }, name)));
		fill("colour", this.schemes.map(([label], value) => element("option", { value }, label)));
		byId("width").value = data.first_counter;
		this.listen();
		this.chooseCounter();
	}

	listen() {
		byId("width").addEventListener("change", () => this.chooseCounter());
		byId("side").addEventListener("change", () => this.redraw());
		byId("colour").addEventListener("change", () => this.redraw());
		byId("search").addEventListener("input", () => this.search());
		byId("theme").addEventListener("click", () => {
			document.documentElement.dataset.theme = isDark() ? "light" : "dark";
			this.redraw();
		});
		addEventListener("resize", () => this.redraw());
		addEventListener("keydown", event => {
			if (event.key === "/" && event.target !== byId("search")) {
				byId("search").focus();
				event.preventDefault();
			}
		});
	}

	chooseCounter() {
		this.table.configure(Number(byId("width").value));
		showContexts(Number(byId("width").value));
		this.redraw();
	}

	redraw() {
		const counter = Number(byId("width").value);
		const [, makeScheme] = this.schemes[byId("colour").value];

		this.flame.configure(counter, byId("side").value, makeScheme(counter));
		this.search();
		if (this.timeline)
			this.timeline.draw();
	}

	search() {
		const test = nameTest(byId("search").value);
		const share = this.flame.search(test);

		fill("matches", [test ? `in ${share} of ${data.counters[byId("width").value].name}` : ""]);
		this.table.search(test);
	}
}

document.documentElement.dataset.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
showSummary();
new Report();
performance.mark("drawn");
