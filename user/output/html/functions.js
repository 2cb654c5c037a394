// SPDX-License-Identifier: GPL-2.0-or-later
// The function table.
/* global data, functions, whole, baseOf, byId, element, fill, hint, exact, shortName, functionColumns */
/* exported nameCells, FunctionTable */

const FIRST_ROWS = 15;
const MORE_ROWS = 100;
const LONG_NAME = 60;

// For each function, a button that opens it, and where it is. A long name is shortened, unless another would look the same.
function nameCells(ids, state) {
	const shorts = ids.map(id => functions[id].name).map(name => name.length > LONG_NAME ? shortName(name) : name);
	const uses = new Map();

	for (const short of shorts)
		uses.set(short, (uses.get(short) || 0) + 1);
	return ids.map((id, index) => {
		const { name, module, file, isInlined } = functions[id];
		const button = element("button", { type: "button", className: "name", title: name, onclick: () => state.set({ function: id }) },
			uses.get(shorts[index]) > 1 ? name : shorts[index]);

		button.dataset.key = `function ${id}`;
		return element("span", {}, button, " ", hint([module, file, isInlined && "inlined"].filter(Boolean).join(", ")));
	});
}

class FunctionTable {
	constructor(state) {
		this.state = state;
		this.limit = FIRST_ROWS;
		this.showsAll = false;
		byId("more").addEventListener("click", () => {
			this.limit += MORE_ROWS;
			this.draw(this.view);
		});
		byId("all-columns").addEventListener("click", () => {
			this.showsAll = !this.showsAll;
			this.fit();
		});
	}

	// The state has a column's id, after a "-" if the order is the reverse of its usual one.
	heading(column) {
		const isSorted = column === this.sorted;
		const button = element("button", { type: "button",
			onclick: () => this.state.set({ sort: (isSorted && !this.isReversed ? "-" : "") + column.id }) }, column.label);
		const cell = element("th", { className: column.text ? "text" : "", title: column.title || "" },
			button, ...column.note ? [hint(column.note)] : []);

		button.dataset.key = `heading ${column.id}`;
		if (isSorted)
			cell.setAttribute("aria-sort", this.isReversed === Boolean(column.text) ? "descending" : "ascending");
		return cell;
	}

	// The functions that are in the selection and match the search. Labels such as [on-cpu] are rows only if sought.
	rows({ selection, counter, isMatch }) {
		const columns = [counter, ...data.differential ? [baseOf(counter)] : [...data.counters.keys()]];
		const isCounted = id => columns.some(column => selection.total(column)[id]);
		const { key, text } = this.sorted;
		const sign = this.isReversed === Boolean(text) ? -1 : 1;
		const total = selection.total(counter);

		return [...functions.keys()]
			.filter(id => (isMatch ? isMatch[id] : !functions[id].label || selection.self(counter)[id]) && isCounted(id))
			.map(id => ({ id, value: key(id) }))
			.sort((a, b) => sign * ((a.value > b.value) - (a.value < b.value)) || total[b.id] - total[a.id])
			.map(({ id }) => id);
	}

	draw(view) {
		const wanted = this.state.get("sort");
		const find = id => this.columns.find(column => column.id === id);

		this.view = view;
		this.columns = [{ id: "name", label: "function", text: true, rank: 0, key: id => functions[id].name }, ...functionColumns(view)];
		this.sorted = find(wanted.replace(/^-/, "")) || find(`self ${data.differential ? "change " : ""}${view.counter}`);
		this.isReversed = wanted === `-${this.sorted.id}`;
		const rows = this.rows(view);
		const shown = rows.slice(0, this.limit);
		const names = nameCells(shown, this.state);

		fill("functions", [
			element("thead", {}, element("tr", {}, ...this.columns.map(column => this.heading(column)))),
			element("tbody", {}, ...shown.map((id, index) => element("tr", {}, element("td", { className: "text" }, names[index]),
				...this.columns.slice(1).map(column => element("td", {}, ...column.content(id))))))]);
		fill("functions-note", [`${exact(shown.length)} of ${exact(rows.length)}${view.isMatch ? " matching" : ""} functions`,
			view.selection === whole ? "" : `. Purity${data.tree.metrics.length ? " and the recorded metrics are" : " is"} only known for the whole export`]);
		byId("more").hidden = shown.length === rows.length;
		this.fit();
	}

	// Hides columns until none is cut by the table's edge. The one that sorts always stays.
	fit() {
		const table = byId("functions");
		const hide = (column, hidden) => [...table.rows].forEach(row => row.cells[this.columns.indexOf(column)].hidden = hidden);
		const spare = this.columns.filter(column => column.rank && column !== this.sorted).sort((a, b) => a.rank - b.rank);
		let hidden = 0;

		spare.forEach(column => hide(column, false));
		for (; !this.showsAll && spare.length && table.offsetWidth > table.parentNode.clientWidth; hidden++)
			hide(spare.pop(), true);
		byId("all-columns").hidden = !hidden && !this.showsAll;
		fill("all-columns", [this.showsAll ? "Fit the window" : `${hidden} more column${hidden > 1 ? "s" : ""}`]);
	}
}
