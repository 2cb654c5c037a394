// SPDX-License-Identifier: GPL-2.0-or-later
// The report's data, and what every view needs. Names reach the page only as text nodes.
/* exported data, byId, element, fill, hint, swatch, table, exact, brief, seconds, percent, change,
   counterValue, ratioValue, ratioText, shortName, isDark, themeColour, shade, prepareCanvas, fitText */
"use strict";

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function element(tag, properties, ...children) {
	const node = Object.assign(document.createElement(tag), properties);

	node.append(...children);
	return node;
}

const fill = (id, children) => byId(id).replaceChildren(...children);

const hint = (...children) => element("span", { className: "hint" }, ...children);

// The first heading is over text, and the others over numbers. In a narrow window, each cell names its own.
function table(headings, rows) {
	const cell = (tag, content, index) => {
		const node = element(tag, { className: index ? "" : "text" }, content);

		node.dataset.label = headings[index].textContent || headings[index];
		return node;
	};
	const row = (tag, cells) => element("tr", {}, ...cells.map((content, index) => cell(tag, content, index)));

	return [element("thead", {}, row("th", headings)), element("tbody", {}, ...rows.map(cells => row("td", cells)))];
}

function swatch(colour, label) {
	return element("span", {}, element("span", { className: "swatch", style: `background:${colour}` }), label);
}

const exact = value => value === null ? "unknown" : Math.round(value).toLocaleString("en-US");

function scaled(value, units) {
	let step = 0;

	for (; Math.abs(value) >= 999.5 && step < units.length - 1; step++)
		value /= 1000;
	return `${(step || !Number.isInteger(value)) && value < 999.5 ? value.toPrecision(3) : Math.round(value)}${units[step]}`;
}

function brief(value, unit) {
	if (value === null)
		return "unknown";
	if (!unit && value >= 1000 && value < 1e5)
		return exact(value);
	return scaled(value, unit === "ns" ? [" ns", " µs", " ms", " s"] : ["", " k", " M", " G", " T", " P"]);
}

// With every digit, as --time takes it.
const seconds = ns => (ns / 1e9).toFixed(9).replace(/\.?0+$/, "");

const counterValue = (counter, value) => brief(value, data.counters[counter].unit);
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;

function change(base, now) {
	if (!base || !now)
		return element("span", { className: now ? "worse" : "better" }, base === now ? "" : now ? "new" : "gone");
	const rise = 100 * (now - base) / base;

	return element("span", { className: rise > 0 ? "worse" : rise < 0 ? "better" : "" },
		`${rise > 0 ? "+" : ""}${rise.toFixed(2)}%`);
}

// valueOf maps a counter's index to its count. A division by zero gives null.
function ratioValue(ratio, valueOf) {
	const divisor = valueOf(ratio.denominator);

	return divisor ? ratio.scale * valueOf(ratio.numerator) / divisor : null;
}

function ratioText(value) {
	if (value === null)
		return "–";
	return value >= 100 ? exact(value) : value >= 0.01 || !value ? value.toFixed(2) : value.toPrecision(2);
}

// Without what is between a C++ or Rust name's brackets.
function shortName(name) {
	let depth = 0;

	return name.replace(/operator(<=>|<<|>>|<|>|\(\)|->)|\(anonymous namespace\)|->|[<(]|[>)]|[^<>()o-]+|[o-]/g, part => {
		if (part === "<" || part === "(")
			return depth++ ? "" : `${part}…`;
		if ((part === ">" || part === ")") && depth)
			depth--;
		return depth ? "" : part;
	});
}

const isDark = () => document.documentElement.dataset.theme === "dark";
const themeColour = name => getComputedStyle(document.documentElement).getPropertyValue(name);

// A fill on which the theme's text stays legible. Strength runs from 0, grey, to 1.
function shade(hue, strength) {
	return isDark() ? `hsl(${hue} ${62 * strength}% ${25 + 11 * strength}%)` :
		`hsl(${hue} ${88 * strength}% ${89 - 19 * strength}%)`;
}

function prepareCanvas(canvas, width, height) {
	const context = canvas.getContext("2d");

	canvas.width = width * devicePixelRatio;
	canvas.height = height * devicePixelRatio;
	canvas.style.height = `${height}px`;
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = `12px ${themeColour("--mono")}`;
	context.textBaseline = "middle";
	return context;
}

function fitText(context, text, width) {
	const room = Math.floor(width / context.measureText("m").width);

	if (text.length <= room)
		return text;
	if (room < 3)
		return "";
	// Qualified names differ at their ends, and long plain ones often do.
	const short = shortName(text);
	const last = short.lastIndexOf("::");

	if (short.length <= room)
		return short;
	if (last >= 0)
		return short.length - last - 2 < room ? `…${short.slice(1 - room)}` : `${short.slice(last + 2, last + 1 + room)}…`;
	const tail = room < 12 ? 0 : Math.floor(room / 3);

	return `${short.slice(0, room - 1 - tail)}…${short.slice(short.length - tail)}`;
}
