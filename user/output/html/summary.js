// SPDX-License-Identifier: GPL-2.0-or-later
// The command, machine and warnings; and the selection's totals, beside the ledger's.
/* global data, LEAST_SHARE, functions, whole, baseOf, byId, element, fill, hint, swatch, table, exact, brief, seconds, percent,
   change, counterValue, ratioValue, ratioText, metricText, topdownSummary, meterAmount, meterRate, FROM_NS */
/* exported showHeader, showTotals */

const MOST_UNNAMED = 20;
const LEDGER_PARTS = [
	["attributed", "#3b7ddd", "Taken by a sample, so it has a stack"],
	["unsampled", "#8fc1f7", "Counted in a measured thread after its last sample"],
	["other", "#e0a43a", "Outside the target: other programs, the collector, paused time"],
	["idle", "#a3abb9", "The idle task"],
	["lost", "#d9463b", "Counted while records were being dropped"],
];

const totalCard = (label, value, ...note) =>
	element("div", { className: "total" }, hint(label), element("strong", {}, value), hint(...note));

function counterCard({ selection, isKnown }, index) {
	const { name, scaled, unit } = data.counters[index];
	const sum = data.differential ? selection.sum(index) : Math.round(selection.sum(index));
	const value = (scaled ? "~" : "") + counterValue(index, sum);

	if (!isKnown(index))
		return totalCard(name, "unknown");
	if (data.differential)
		return totalCard(name, value, change(selection.sum(baseOf(index)), sum),
			` from ${counterValue(index, selection.sum(baseOf(index)))}`);
	return totalCard(name, value, value === exact(sum) ? "" : `${exact(sum)} ${unit}`,
		...selection === whole ? [] : [element("span", { className: "part" }, `${percent(sum, whole.sum(index))} of the export`)]);
}

// The span that is selected, here or by the export's --time; else the runs' own time.
function timeCard(span) {
	const runs = data.runs > 1 ? ` in each of ${data.runs} runs` : "";
	// Times count from before the command starts, so a run ends later than its elapsed time.
	const [length] = data.runs === 1 && data.wall_ns && data.timeline ? data.timeline.run_ends : [];
	const from = span ? span.from : FROM_NS;
	const to = Math.max(from, Math.min(span ? span.to : data.to_ns || Infinity, FROM_NS + (length || Infinity)));

	if (!span && !data.filters.time)
		return data.wall_ns ? [totalCard("elapsed", brief(data.wall_ns, "ns"), data.runs > 1 ? `over ${data.runs} runs` : "1 run")] : [];
	return [to === Infinity ? totalCard("span", "to the end", `from ${seconds(from)} s${runs}`) :
		totalCard("span", brief(to - from, "ns"), `from ${seconds(from)} to ${seconds(to)} s${runs}`)];
}

function ledgerRow(entry, { selection, isKnown }, isPart) {
	const counter = data.counters.findIndex(({ name }) => name === entry.counter);
	const bar = LEDGER_PARTS.map(([part, colour]) =>
		element("span", { style: `flex:${entry[part] / entry.total || 0};background:${colour}` }));

	return [element("span", {}, entry.counter, element("span", { className: "stacked" }, ...bar)),
		...isPart ? [exact(counter >= 0 && isKnown(counter) ? selection.sum(counter) : null)] : [],
		...LEDGER_PARTS.map(([part]) => exact(entry[part])), exact(entry.total)];
}

function showLedger(view) {
	const isPart = Boolean(data.selection) || view.selection !== whole;
	const hasSelected = isPart && !data.differential;
	const titled = (title, content) => element("span", { title }, content);

	fill("ledger-hint", [!data.ledger.length ? "This input has none: it holds samples, not the counters' own totals." :
		`Where each counter went in the whole ${data.differential ? "new " : ""}recording. ` +
		(isPart ? "The views above cover only what is selected." : "The views above cover attributed and unsampled.")]);
	fill("ledger", data.ledger.length ? table(["counter", ...hasSelected ? ["selected"] : [],
		...LEDGER_PARTS.map(([part, colour, title]) => titled(title, swatch(colour, part))),
		titled("The counter itself, stop minus start, over all CPUs", "total")],
	data.ledger.map(entry => ledgerRow(entry, view, hasSelected))) : []);
}

// For each binary with code that has no name, that code's own share, and the reason.
function showUnnamed({ selection, counter }) {
	const sums = data.tree.unnamed.map(() => 0);
	const present = new Set();
	const share = sum => `${percent(sum, selection.sum(counter))} of ${data.counters[counter].name}`;

	functions.forEach(({ unnamed }, id) => {
		if (unnamed !== undefined && selection.total(counter)[id]) {
			present.add(unnamed);
			sums[unnamed] += selection.self(counter)[id];
		}
	});
	byId("unnamed").hidden = !present.size;
	fill("unnamed-title", [`Why some functions have no names (${share(sums.reduce((a, b) => a + b, 0))})`]);
	fill("unnamed-list", [...present].sort((a, b) => sums[b] - sums[a]).slice(0, MOST_UNNAMED).map(index => {
		const { module, reason } = data.tree.unnamed[index];

		return element("li", {}, `${module || "no binary"}, ${share(sums[index])}: ${reason}`);
	}));
}

function showTotals(view, span) {
	const { selection, isKnown } = view;
	const cards = [...data.counters.keys()].filter(index => !data.counters[index].helper).map(index => counterCard(view, index));

	for (const ratio of data.ratios.filter(({ well_known }) => well_known)) {
		const parts = [ratio.numerator, ratio.denominator];

		if (parts.every(isKnown))
			cards.push(totalCard(ratio.name, (parts.some(i => data.counters[i].scaled) ? "~" : "") +
				ratioText(ratioValue(ratio, i => selection.sum(i))), parts.map(i => data.counters[i].name).join(" / ")));
	}
	if (selection === whole) {
		data.tree.metrics.forEach(({ title }, index) => cards.push(totalCard(title, metricText(data.tree.whole.metrics[index]))));
		for (const { name, mean, unit, per_second, runs } of data.whole_machine || [])
			cards.push(totalCard(name, meterAmount(mean, unit),
				`whole machine${runs > 1 ? ", mean of a run" : ""}${runs ? `; ${meterRate(per_second, unit)}` : ""}`));
	}
	fill("totals", [...cards, ...data.differential ? [] : timeCard(span)]);
	fill("topdown", selection === whole ? topdownSummary() : []);
	fill("flame-note", [LEAST_SHARE ? `To keep this file small, the narrowest boxes, under ${+(100 * LEAST_SHARE).toPrecision(1)}% ` +
		"of the export, are counted in their callers. Figures marked ≥ may lack some." : ""]);
	showUnnamed(view);
	showLedger(view);
}

function showHeader() {
	const texts = (data.source ? data.source.files : []).filter(({ text }) => text);

	document.title = `${data.title} · pmccollect`;
	fill("kind", [data.differential ?
		`comparison with ${data.base_name}, as means for each ${data.per_operation ? "operation" : "run"}` : "profile"]);
	if (data.selection)
		byId("kind").append(`, only ${data.selection}`);
	fill("command", [data.title]);
	fill("machine", [data.machine.join(" · ")]);
	fill("warnings", [...data.warnings, ...data.input_warnings].map(text => element("p", { className: "warning" }, text)));
	const facts = [...data.facts, ...texts.map(({ file, text }) => ["source", `${text.length} lines of ${data.tree.files[file]}`])];

	fill("facts", facts.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
	byId("facts-box").hidden = !facts.length;
	fill("source-note", [texts.length ? `This file holds source text from ${texts.length} file${texts.length > 1 ? "s" : ""}` +
		`${data.source.is_cut ? "; that of the coldest lines did not fit" : ""}.` : ""]);
	if (data.differential && !data.noise_known)
		byId("functions-hint").append(" With one run a side, run-to-run noise is unknown.");
}
