// SPDX-License-Identifier: GPL-2.0-or-later
// The exact counts of each system call, interrupt and softirq, in order of the chosen counter.
/* global data, byId, element, fill, exact, percent, change, counterValue */
/* exported showContexts */

function contextRow(row, counter, columns) {
	const cell = (...children) => element("td", {}, ...children);
	const count = index => `${data.counters[index].scaled ? "~" : ""}${counterValue(index, row.values[index])}`;
	const each = row.entries ? counterValue(counter, row.values[counter] / row.entries) : "";

	return element("tr", {}, element("td", { className: "text" }, row.name),
		cell(data.differential ? `${exact(row.base_entries)} to ${exact(row.entries)}` : exact(row.entries)),
		cell(data.differential ? change(row.base[counter], row.values[counter]) :
			percent(row.values[counter], data.counters[counter].total)),
		cell(each), ...columns.map(index => cell(count(index))));
}

function showContexts(chosen) {
	byId("contexts-section").hidden = !data.contexts;
	if (!data.contexts)
		return;
	const counter = chosen < data.table_counters ? chosen : 1;
	const name = data.counters[counter].name;
	const columns = [...Array(data.table_counters).keys()].filter(index => !data.counters[index].helper);
	const size = row => Math.abs(row.values[counter] - (data.differential ? row.base[counter] : 0));
	const titles = ["entries", `${data.differential ? "change in" : "share of"} ${name}`, `${name} an entry`,
		...columns.map(index => data.counters[index].name)];

	fill("contexts", [
		element("thead", {}, element("tr", {}, element("th", { className: "text" }, "context"),
			...titles.map(title => element("th", {}, title)))),
		element("tbody", {}, ...[...data.contexts].sort((a, b) => size(b) - size(a))
			.map(row => contextRow(row, counter, columns)))]);
	fill("contexts-note", [data.overhead || ""]);
}
