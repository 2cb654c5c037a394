// SPDX-License-Identifier: GPL-2.0-or-later
// The ways to colour a flame graph. Each gives a node's fill and a legend that explains it.
/* global data, nodes, functions, baseOf, swatch, shade, counterValue, ratioValue, ratioText */
/* exported FEWEST_SAMPLES_FOR_RATIO, colourSchemes */

const HUE = { kernel: 28, worse: 4, better: 214, low: 24, high: 200, binaries: [210, 150, 265, 185, 95, 335, 52] };
const FEWEST_SAMPLES_FOR_RATIO = 30;

// Binaries take hues in order of their own cost, so the hottest few never share one.
function binaryHues(self) {
	const hues = new Map([["[kernel]", HUE.kernel]]);

	const costs = new Map();

	functions.forEach(({ module }, id) => costs.set(module, (costs.get(module) || 0) + self[id]));
	for (const [module] of [...costs].sort((a, b) => b[1] - a[1]))
		if (module && !hues.has(module))
			hues.set(module, HUE.binaries[(hues.size - 1) % HUE.binaries.length]);
	return hues;
}

function byBinary(selection, counter) {
	const hues = binaryHues(selection.self(counter));
	const present = new Set(functions.filter((_, id) => selection.total(counter)[id]).map(({ module }) => module));

	return {
		fill(node) {
			const { module } = functions[nodes.function[node]];

			return module ? shade(hues.get(module), nodes.inlined[node] ? 0.5 : 0.85) : shade(0, 0);
		},
		legend: () => [
			...[...hues].filter(([module]) => present.has(module)).slice(0, 1 + HUE.binaries.length)
				.map(([module, hue]) => swatch(shade(hue, 0.85), module)),
			...nodes.inlined.includes(1) ? ["muted: inlined"] : [],
		],
	};
}

// From half the selection's ratio to twice it.
function byRatio(ratio, selection) {
	const at = node => ratioValue(ratio, counter => selection.widths(counter)[node]);
	const overall = at(0);
	const colour = value => {
		const doublings = Math.log2(value / overall) || 0;

		return shade(doublings < 0 ? HUE.low : HUE.high, Math.min(1, Math.abs(doublings)));
	};
	const unsure = () => "#8884";

	return {
		fill: node => at(node) === null || selection.widths(0)[node] < FEWEST_SAMPLES_FOR_RATIO ?
			unsure() : colour(at(node)),
		legend: () => [ratio.name, ...[0.5, 0.7, 1, 1.4, 2].map(times =>
			swatch(colour(overall * times), ratioText(overall * times))), swatch(unsure(), "too few samples")],
	};
}

// Full strength is the largest change below the root, but at least 1% of the total, so that mere noise stays pale.
function byChange(selection, counter) {
	const now = selection.widths(counter);
	const base = selection.widths(baseOf(counter));
	const full = now.reduce((most, value, node) => node ? Math.max(most, Math.abs(value - base[node])) : most,
		now[0] / 100) || 1;
	const colour = rise => shade(rise > 0 ? HUE.worse : HUE.better, Math.sqrt(Math.min(1, Math.abs(rise) / full)));

	return {
		fill: node => colour(now[node] - base[node]),
		legend: () => [swatch(colour(-full), `${counterValue(counter, full)} less`),
			swatch(colour(0), "unchanged"), swatch(colour(full), `${counterValue(counter, full)} more`),
			"callees included"],
	};
}

// Pairs of a label and a function from a selection and a counter to a scheme; the first is the default.
function colourSchemes() {
	return [
		...data.differential ? [["change", byChange]] : [],
		["binary", byBinary],
		...data.ratios.map(ratio => [ratio.name, selection => byRatio(ratio, selection)]),
	];
}
