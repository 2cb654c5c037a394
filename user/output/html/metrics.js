// SPDX-License-Identifier: GPL-2.0-or-later
// The metrics that the recording asked for, and top-down's bar.
/* global data, functions, element, swatch, ratioText */
/* exported metricColumns, metricText, topdownSummary */

const TOPDOWN_PARTS = [
	["retiring_percent", "#3fa66b", "retiring"],
	["bad_speculation_percent", "#d9463b", "bad speculation"],
	["frontend_bound_percent", "#e0a43a", "front end"],
	["backend_bound_percent", "#3b7ddd", "back end"],
];

const metricIndex = wanted => data.tree.metrics.findIndex(({ name }) => name === wanted);
const hasTopdown = () => TOPDOWN_PARTS.every(([name]) => metricIndex(name) >= 0);

// A scaled metric comes with its margin, which is null if unknown.
function metricText([value, margin], rough) {
	if (value === null || margin === undefined)
		return (rough && value !== null ? "~" : "") + ratioText(value);
	return `~${ratioText(value)} ± ${margin === null ? "?" : ratioText(margin)}`;
}

function topdownBar(row) {
	const shares = TOPDOWN_PARTS.map(([name]) => Math.max(row.metrics[metricIndex(name)][0], 0));
	const rest = Math.max(100 - shares.reduce((sum, share) => sum + share), 0);

	return element("div", { className: "stacked", title: row.verdict || "" },
		...TOPDOWN_PARTS.map(([, colour], i) => element("span", { style: `flex:${shares[i]};background:${colour}` })),
		element("span", { style: `flex:${rest}` }));
}

// A function that has no cost of its own has no metrics.
function metricColumns() {
	const column = (label, index, content) => ({ id: label, label, rank: 2,
		key: id => functions[id].metrics ? functions[id].metrics[index][0] : -Infinity,
		content: id => [functions[id].metrics ? content(functions[id]) : ""] });
	const columns = data.tree.metrics.map(({ title }, index) =>
		column(title, index, row => metricText(row.metrics[index], row.rough)));

	if (hasTopdown())
		columns.push({ ...column("slots", metricIndex("retiring_percent"), topdownBar), rank: 1 });
	return columns;
}

function topdownSummary() {
	if (!hasTopdown() || !data.tree.whole.verdict)
		return [];
	return [topdownBar(data.tree.whole),
		element("p", { className: "hint" }, ...TOPDOWN_PARTS.flatMap(([, colour, words]) => [swatch(colour, words), " "])),
		element("p", {}, `In all: ${data.tree.whole.verdict}`)];
}
