// SPDX-License-Identifier: GPL-2.0-or-later
// The columns of the function table. Each has an id, a label, a sort key and a cell's content, both
// from a function's id. Where the window is too narrow for all, those of the highest rank go first.
/* global data, LEAST_SHARE, functions, whole, baseOf, element, hint, exact, percent, change, counterValue, ratioValue,
   ratioText, metricColumns, FEWEST_SAMPLES_FOR_RATIO */
/* exported amount, functionColumns */

const PURITY_HELP = "Near 1, the function ran in long stretches and its counts are its own. " +
	"Near 0, it alternated with others between samples, and counters blur between them.";
const KIND_HELP = { self: "Its own cost, with that of the calls inlined into it", total: "With all that it calls" };

// A count, over a bar for its share of the selection.
function amount(selection, column, value, isBound) {
	const counter = column % data.counters.length;
	const share = percent(value, selection.sum(column));

	return element("span", { className: "amount", style: `--share:${share}`, title: exact(value) },
		element("span", {}, (selection.isApproximate || data.counters[counter].scaled ? "~" : isBound ? "≥" : "") +
			counterValue(counter, data.differential ? value : Math.round(value))), hint(share));
}

// Merging loses the smallest parts of a total, and of a small function's own cost.
function amountColumn(selection, column, kind, label, note, rank) {
	const isBound = value => LEAST_SHARE > 0 && (kind === "total" || value < LEAST_SHARE * whole.sum(column));
	const key = id => selection[kind](column)[id];

	return { id: `${kind} ${column}`, label, note, title: KIND_HELP[kind], rank, key,
		content: id => [amount(selection, column, key(id), isBound(key(id)))] };
}

function ratioColumn(selection, ratio) {
	const key = id => ratioValue(ratio, counter => selection.self(counter)[id]);
	const isRough = id => functions[id].rough || selection.isApproximate || (selection !== whole && selection.self(0)[id] < FEWEST_SAMPLES_FOR_RATIO);

	return { id: ratio.name, label: ratio.name, note: "self", rank: 2, key,
		content: id => [key(id) === null || !isRough(id) ? ratioText(key(id)) :
			element("span", { className: "hint", title: "Rough: from few samples, or of low purity" }, `~${ratioText(key(id))}`)] };
}

function costColumns({ selection, counter, isKnown }) {
	const shown = [...data.counters.keys()].filter(index => index === counter || (!data.counters[index].helper && isKnown(index)));
	const ratios = data.ratios.filter(ratio => ratio.well_known && isKnown(ratio.numerator) && isKnown(ratio.denominator));

	return [
		...shown.flatMap(index => ["self", "total"].map(kind => amountColumn(selection, index, kind,
			data.counters[index].name, kind, index === counter ? 0 : kind === "self" ? 3 : 5))),
		...selection === whole ? metricColumns() : [],
		...ratios.map(ratio => ratioColumn(selection, ratio)),
		...selection === whole ? [{ id: "purity", label: "purity", title: PURITY_HELP, rank: 4, key: id => functions[id].purity || 0,
			content: id => ["purity" in functions[id] ? ratioText(functions[id].purity) : "–"] }] : [],
	];
}

// What moved between a caller and a callee counts for both sides of its own cost, as in diff.
function changeColumn(selection, counter, kind, rank) {
	const fact = (id, name) => kind === "self" && functions[id][name] ? functions[id][name][counter] : 0;
	const sides = id => [selection[kind](baseOf(counter))[id] + Math.max(fact(id, "moved"), 0),
		selection[kind](counter)[id] + Math.max(-fact(id, "moved"), 0)];
	const rise = id => {
		const [base, now] = sides(id);

		// The file has seven digits of a mean.
		return Number.isInteger(now - base) || Math.abs(now - base) > 1e-6 * base ? now - base : 0;
	};

	return { id: `${kind} change ${counter}`, label: "change", note: `${kind} ${data.counters[counter].name}`, rank,
		title: "Sorts by the size of the change",
		key: id => fact(id, "moved") > 0 && !fact(id, "significant") ? -1 : Math.abs(rise(id)),
		content: id => [element("span", { className: "change" },
			element("span", {}, rise(id) ? `${rise(id) > 0 ? "+" : "−"}${counterValue(counter, Math.abs(rise(id)))}` : ""), change(...sides(id))),
		...fact(id, "moved") ? [element("span", { className: "hint moved", title: "Between a caller and a callee, as by inlining" },
			`besides ${exact(Math.abs(fact(id, "moved")))} moved ${fact(id, "moved") > 0 ? "in" : "out"}`)] : []] };
}

function comparisonColumns({ selection, counter }) {
	const isSignificant = id => Boolean(functions[id].significant && functions[id].significant[counter]);
	const sides = (kind, rank) => [
		amountColumn(selection, baseOf(counter), kind, "base", kind, rank),
		amountColumn(selection, counter, kind, "new", kind, rank),
	];

	return [...sides("self", 0), changeColumn(selection, counter, "self", 0),
		{ id: "significant", label: "significant", title: "More than noise, allowing for the number of functions", rank: 1,
			key: isSignificant, content: id => [isSignificant(id) ? "yes" : "no"] },
		...sides("total", 3), changeColumn(selection, counter, "total", 2)];
}

const functionColumns = view => data.differential ? comparisonColumns(view) : costColumns(view);
