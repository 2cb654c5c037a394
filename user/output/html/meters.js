// SPDX-License-Identifier: GPL-2.0-or-later
// Uncore and energy events, which are the whole machine's. A step is [from ns, to ns, units a second].
/* global brief, themeColour, fitText */
/* exported METER_PX, meterAmount, meterRate, meterRateAt, drawMeter */

const METER_PX = 56;
const METER_TITLE_PX = 18;

const meterAmount = (value, unit) => value === null ? "unknown" : `${brief(value)}${unit ? ` ${unit}` : ""}`;
const meterRate = (rate, unit) => unit === "Joules" ? meterAmount(rate, "W") : `${meterAmount(rate, unit)}/s`;

function meterRateAt({ steps, unit }, time) {
	const step = steps.find(([from, to]) => time >= from && time < to);

	return step ? meterRate(step[2], unit) : "not measured";
}

function drawMeter(context, { name, unit, steps }, left, y, pxPerNs) {
	const peak = Math.max(0, ...steps.map(([, , rate]) => rate));
	const height = METER_PX - METER_TITLE_PX - 4;

	context.fillStyle = themeColour("--faint");
	context.fillText(fitText(context, `${name}, whole machine: ${steps.length ? `up to ${meterRate(peak, unit)}` : "not measured"}`,
		context.canvas.clientWidth), 0, y + METER_TITLE_PX / 2);
	context.fillStyle = "#0f9488";
	for (const [from, to, rate] of steps) {
		const x = Math.round(left + from * pxPerNs);
		const bar = Math.max(1, peak ? height * rate / peak : 0);

		context.fillRect(x, y + METER_TITLE_PX + height - bar, Math.max(1, Math.round(left + to * pxPerNs) - x), bar);
	}
}
