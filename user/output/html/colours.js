// SPDX-License-Identifier: GPL-2.0-or-later
// The ways to colour a flame graph. Each gives a node's fill and a legend that explains it.
/* global data, swatch, shade, counterValue, ratioValue, ratioText */
/* exported colourSchemes */

const HUE = { kernel: 28, worse: 4, better: 214, low: 24, high: 200, binaries: [210, 150, 265, 185, 95, 335, 52] };
const FEWEST_SAMPLES_FOR_RATIO = 30;

// Binaries take hues in order of their own cost, so the hottest few never share one.
function binaryHues() {
	const hues = new Map([["[kernel]", HUE.kernel]]);

	for (const module of [...data.functions.map(row => row.module), ...data.frames.map(frame => frame.module)])
		if (module && !hues.has(module))
			hues.set(module, HUE.binaries[(hues.size - 1) % HUE.binaries.length]);
	return hues;
}

function byBinary() {
	const hues = binaryHues();
	const present = new Set(data.frames.map(frame => frame.module));

	return {
		fill(node) {
			const frame = data.frames[data.tree.frame[node]];

			return frame.module ? shade(hues.get(frame.module), frame.inlined ? 0.5 : 0.85) : shade(0, 0);
		},
		legend: () => [
			...[...hues].filter(([module]) => present.has(module)).slice(0, 1 + HUE.binaries.length)
				.map(([module, hue]) => swatch(shade(hue, 0.85), module)),
			...data.frames.some(frame => frame.inlined) ? ["muted: inlined"] : [],
		],
	};
}

// From half the whole profile's ratio to twice it.
function byRatio(ratio) {
	const at = node => ratioValue(ratio, counter => data.tree.values[counter][node]);
	const overall = at(0);
	const colour = value => {
		const doublings = Math.log2(value / overall) || 0;

		return shade(doublings < 0 ? HUE.low : HUE.high, Math.min(1, Math.abs(doublings)));
	};
	const unsure = () => "#8884";

	return {
		fill: node => at(node) === null || data.tree.values[0][node] < FEWEST_SAMPLES_FOR_RATIO ?
			unsure() : colour(at(node)),
		legend: () => [ratio.name, ...[0.5, 0.7, 1, 1.4, 2].map(times =>
			swatch(colour(overall * times), ratioText(overall * times))), swatch(unsure(), "too few samples")],
	};
}

// Full strength is the largest change below the root, but at least 1% of the total, so that mere noise stays pale.
function byChange(counter) {
	const now = data.tree.values[counter];
	const base = data.tree.base[counter];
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

// Pairs of a label and a function from the width's counter to a scheme; the first is the default.
function colourSchemes() {
	return [
		...data.differential ? [["change", byChange]] : [],
		["binary", byBinary],
		...data.ratios.map(ratio => [ratio.name, () => byRatio(ratio)]),
	];
}
