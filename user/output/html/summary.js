// SPDX-License-Identifier: GPL-2.0-or-later
// The top of the page: command, machine, warnings, totals and the ledger.
/* global data, byId, element, fill, swatch, exact, brief, change, counterValue, ratioValue, ratioText */
/* global metricText, topdownSummary, meterAmount, meterRate */
/* exported showSummary */

const LEDGER_PARTS = [
	["attributed", "#3b7ddd", "Taken by a sample, so it has a stack"],
	["unsampled", "#8fc1f7", "Counted in a measured thread after its last sample"],
	["other", "#e0a43a", "Outside the target: other programs, the collector, paused time"],
	["idle", "#a3abb9", "The idle task"],
	["lost", "#d9463b", "Counted while records were being dropped"],
];

function totalCard(label, value, ...note) {
	return element("div", { className: "total" }, element("span", { className: "hint" }, label),
		element("strong", {}, value), element("span", { className: "hint" }, ...note));
}

function counterCard(counter, index) {
	const value = (counter.scaled ? "~" : "") + counterValue(index, counter.total);

	if (data.differential)
		return totalCard(counter.name, value, change(counter.base, counter.total),
			` from ${counterValue(index, counter.base)}`);
	return totalCard(counter.name, value, value === exact(counter.total) ? "" : `${exact(counter.total)} ${counter.unit}`);
}

function showTotals() {
	const cards = data.counters.map(counterCard).filter((card, index) => !data.counters[index].helper);

	for (const ratio of data.ratios.filter(({ well_known }) => well_known))
		cards.push(totalCard(ratio.name, ([ratio.numerator, ratio.denominator].some(i => data.counters[i].scaled) ? "~" : "") +
			ratioText(ratioValue(ratio, i => data.counters[i].total)),
			`${data.counters[ratio.numerator].name} / ${data.counters[ratio.denominator].name}`));
	(data.metrics || []).forEach(({ title }, index) => cards.push(totalCard(title, metricText(data.whole.metrics[index]))));
	for (const { name, mean, unit, per_second, runs } of data.whole_machine || [])
		cards.push(totalCard(name, meterAmount(mean, unit),
			`whole machine${runs > 1 ? ", mean of a run" : ""}${runs ? `; ${meterRate(per_second, unit)}` : ""}`));
	if (data.wall_ns && !data.differential)
		cards.push(totalCard("elapsed", brief(data.wall_ns, "ns"), data.runs > 1 ? `over ${data.runs} runs` : "1 run"));
	fill("totals", cards);
	fill("topdown", topdownSummary());
}

function ledgerRow(entry) {
	const bar = LEDGER_PARTS.map(([part, colour]) =>
		element("span", { style: `flex:${entry[part] / entry.total || 0};background:${colour}` }));

	return element("tr", {}, element("td", { className: "text" }, entry.counter),
		element("td", {}, element("div", { className: "stacked" }, ...bar)),
		...LEDGER_PARTS.map(([part]) => element("td", {}, exact(entry[part]))),
		element("td", {}, exact(entry.total)));
}

function showLedger() {
	if (!data.ledger.length) {
		fill("ledger-hint", ["This input has none: it holds samples, not the counters' own totals."]);
		return;
	}
	const head = element("tr", {}, element("th", { className: "text" }, "counter"), element("td"),
		...LEDGER_PARTS.map(([part, colour, title]) => element("th", { title }, swatch(colour, part))),
		element("th", { title: "The counter itself, stop minus start, over all CPUs" }, "total"));

	fill("ledger", [element("thead", {}, head), element("tbody", {}, ...data.ledger.map(ledgerRow))]);
}

function showSummary() {
	document.title = `${data.title} · pmccollect`;
	fill("kind", [data.differential ?
		`comparison with ${data.base_name}, as means for each ${data.per_operation ? "operation" : "run"}` : "profile"]);
	if (data.selection)
		byId("kind").append(`, only ${data.selection}`);
	fill("command", [data.title]);
	fill("machine", [data.machine.join(" · ")]);
	fill("warnings", data.warnings.map(text => element("p", { className: "warning" }, text)));
	fill("facts", data.facts.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
	byId("facts-box").hidden = !data.facts.length;
	fill("flame-note", [data.tree.omitted ? `To keep this file small, the ${exact(data.tree.omitted)} narrowest boxes are counted in their callers.` : ""]);
	if (data.differential)
		fill("functions-hint", ["Each function's own cost in the new recording, without its callees. A heading sorts." +
			(data.noise_known ? "" : " With one run a side, run-to-run noise is unknown.")]);
	showTotals();
	showLedger();
}
