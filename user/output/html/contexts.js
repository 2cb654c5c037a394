// SPDX-License-Identifier: GPL-2.0-or-later
// The exact counts of each system call, interrupt and softirq, in order of the chosen counter.
/* global data, byId, fill, table, exact, percent, change, counterValue */
/* exported showContexts */

function contextRow(row, counter, columns) {
	const count = (index, value) => `${data.selects_code || data.counters[index].scaled ? "~" : ""}${counterValue(index, value)}`;

	return [row.name, ...data.differential ?
		[`${exact(row.base_entries)} to ${exact(row.entries)}`, count(counter, row.base[counter]), change(row.base[counter], row.values[counter])] :
		[exact(row.entries), percent(row.values[counter], data.counters[counter].total)],
	row.entries ? count(counter, row.values[counter] / row.entries) : "", ...columns.map(index => count(index, row.values[index]))];
}

function showContexts(chosen, isNarrowed) {
	byId("contexts-section").hidden = !data.contexts;
	if (!data.contexts)
		return;
	const counter = chosen < data.table_counters ? chosen : 1;
	const name = data.counters[counter].name;
	const columns = [...Array(data.table_counters).keys()].filter(index => !data.counters[index].helper);
	const size = row => Math.abs(row.values[counter] - (data.differential ? row.base[counter] : 0));
	const titles = ["entries", ...data.differential ? [`base ${name}`, `change in ${name}`] : [`share of ${name}`], `${name} an entry`,
		...columns.map(index => data.counters[index].name)];

	fill("contexts", table(["context", ...titles],
		[...data.contexts].sort((a, b) => size(b) - size(a)).map(row => contextRow(row, counter, columns))));
	fill("contexts-hint", [data.selects_code ? "With --module or --function, these are a split by samples." : "Counted, not sampled."]);
	fill("contexts-note", [isNarrowed ? "This table is of the whole export, and is not narrowed. " : "",
		data.context_count > data.contexts.length ? `The largest ${exact(data.contexts.length)} of ${exact(data.context_count)}. ` : "",
		data.overhead || ""]);
}
