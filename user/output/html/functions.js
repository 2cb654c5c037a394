// SPDX-License-Identifier: GPL-2.0-or-later
// The function table, with each function's hottest lines folded under it.
/* global data, byId, element, fill, exact, percent, change, counterValue, ratioValue, ratioText, metricColumns */
/* exported FunctionTable */

const FIRST_ROWS = 15;
const MORE_ROWS = 100;
const PURITY_HELP = "Near 1, the function ran in long stretches and its counts are its own. " +
	"Near 0, it alternated with others between samples, and counters blur between them.";

function shareCell(counter, value) {
	const share = percent(value, data.counters[counter].total);

	return element("td", { className: "share", style: `--share:${share}`, title: exact(value) },
		(data.counters[counter].scaled ? "~" : "") + counterValue(counter, value), element("span", { className: "hint" }, share));
}

function ratioCell(value, rough) {
	if (!rough || value === null)
		return element("td", {}, ratioText(value));
	return element("td", { className: "hint", title: "Rough: from few samples, or of low purity" }, `~${ratioText(value)}`);
}

// What moved between a caller and a callee counts for both sides, as in diff.
function changeCell(base, value, moved) {
	const cell = element("td", {}, change(base + Math.max(moved, 0), value + Math.max(-moved, 0)));

	if (moved)
		cell.append(element("span", { className: "hint", title: "Between a caller and a callee, as by inlining" },
			` besides ${exact(Math.round(Math.abs(moved)))} moved ${moved > 0 ? "in" : "out"}`));
	return cell;
}

// A column has a label, a sort key and a cell. Those with "lines" apply to a hot line too.
function functionColumns(counter) {
	const plain = text => element("td", {}, text);
	const ratioOf = (ratio, row) => ratioValue(ratio, index => row.values[index]);

	return [
		{ label: "function", text: true, key: row => row.name },
		{ label: "binary", text: true, key: row => row.module || "",
			cell: row => element("td", { className: "text hint" }, row.module || "") },
		...data.counters.slice(0, data.table_counters).map(({ name }, index) => ({ label: name, lines: true, counter: index,
			key: row => row.values[index], cell: row => shareCell(index, row.values[index]) }))
			.filter(column => column.counter === counter || !data.counters[column.counter].helper),
		...metricColumns(),
		...data.ratios.filter(({ well_known }) => well_known).map(ratio => ({ label: ratio.name, lines: true,
			key: row => ratioOf(ratio, row), cell: row => ratioCell(ratioOf(ratio, row), row.rough) })),
		...data.differential ? [
			{ label: "significant", title: "More than noise, allowing for the number of functions",
				key: row => row.significant[counter], cell: row => plain(row.significant[counter] ? "yes" : "no") },
			{ label: `change in ${data.counters[counter].name}`, title: "Sorts by the size of the change",
				key: row => row.moved[counter] > 0 && !row.significant[counter] ? -1 :
					Math.abs(row.values[counter] - row.base[counter] - row.moved[counter]),
				cell: row => changeCell(row.base[counter], row.values[counter], row.moved[counter]) },
		] : [{ label: "purity", title: PURITY_HELP, key: row => row.purity, cell: row => plain(ratioText(row.purity)) }],
	];
}

class FunctionTable {
	constructor() {
		this.limit = FIRST_ROWS;
		this.open = new Set();
		this.test = null;
		byId("more").addEventListener("click", () => {
			this.limit += MORE_ROWS;
			this.draw();
		});
	}

	configure(counter) {
		this.columns = functionColumns(counter);
		this.sorted = data.differential ? this.columns.length - 1 :
			this.columns.findLastIndex(column => column.counter <= counter);
		this.descending = true;
		this.draw();
	}

	search(test) {
		this.test = test;
		this.draw();
	}

	sortBy(index) {
		this.descending = index === this.sorted ? !this.descending : !this.columns[index].text;
		this.sorted = index;
		this.draw();
		byId("functions").querySelectorAll("th button")[index].focus();
	}

	heading(column, index) {
		const cell = element("th", { className: column.text ? "text" : "" },
			element("button", { type: "button", onclick: () => this.sortBy(index) }, column.label));

		if (column.title)
			cell.title = column.title;
		if (index === this.sorted)
			cell.setAttribute("aria-sort", this.descending ? "descending" : "ascending");
		return cell;
	}

	lineRow(line) {
		return element("tr", { className: "line" },
			element("td", { className: "text" }, element("span", { className: "name", title: line.file },
				`${line.file.split("/").pop()}:${line.line}`)),
			...this.columns.slice(1).map(column => column.lines ? column.cell(line) : element("td")));
	}

	// A function's row, then those of its lines, which its name shows and hides.
	functionRows(row) {
		const cells = this.columns.slice(1).map(column => column.cell(row));

		if (!row.lines)
			return [element("tr", {}, element("td", { className: "text" },
				element("span", { className: "name", title: row.name }, row.name)), ...cells)];
		const lines = row.lines.length ? row.lines.map(line => this.lineRow(line)) :
			[element("tr", { className: "line" }, element("td", { className: "text hint", colSpan: this.columns.length },
				"No source lines: the binary or its debug information was not found."))];
		const name = element("button", { type: "button", className: "name", title: row.name }, row.name);
		const update = () => {
			name.setAttribute("aria-expanded", this.open.has(row));
			for (const line of lines)
				line.hidden = !this.open.has(row);
		};

		name.addEventListener("click", () => {
			if (!this.open.delete(row))
				this.open.add(row);
			update();
		});
		update();
		return [element("tr", {}, element("td", { className: "text" }, name), ...cells), ...lines];
	}

	draw() {
		const { key } = this.columns[this.sorted];
		const sign = this.descending ? -1 : 1;
		const rows = data.functions.filter(row => !this.test || this.test(row.name))
			.sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
		const shown = rows.slice(0, this.limit);

		fill("functions", [
			element("thead", {}, element("tr", {}, ...this.columns.map((column, index) => this.heading(column, index)))),
			element("tbody", {}, ...shown.flatMap(row => this.functionRows(row)))]);
		fill("functions-note", [`${exact(shown.length)} of ${exact(rows.length)}${this.test ? " matching" : ""} functions` +
			(data.functions_omitted ? `; ${exact(data.functions_omitted)} smaller ones are left out of this file` : "")]);
		byId("more").hidden = shown.length === rows.length;
	}
}
