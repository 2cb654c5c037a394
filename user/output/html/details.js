// SPDX-License-Identifier: GPL-2.0-or-later
// One function: its figures, callers, callees, hottest lines and source.
/* global data, LEAST_SHARE, functions, baseOf, byId, element, fill, hint, table, change, amount, nameCells, functionColumns */
/* exported showDetails */

const MOST_LISTED = 200;
const SOURCE_CONTEXT = 3;

const sources = new Map((data.source ? data.source.files : []).map(source => [source.file, source]));

function listing(id, headings, rows, note) {
	fill(id, rows.length ? table(headings, rows.slice(0, MOST_LISTED)) : []);
	fill(`${id}-note`, [rows.length > MOST_LISTED ? `The first ${MOST_LISTED} of ${rows.length}. ` : "", note]);
}

function showRelatives(id, { selection, counter }, state) {
	const columns = data.differential ? [baseOf(counter), counter] : [counter];
	const found = columns.map(column => selection.relatives(id, column));

	for (const kind of ["callers", "callees"]) {
		const valuesOf = other => found.map(relatives => relatives[kind].get(other) || 0);
		const ids = [...new Set(found.flatMap(relatives => [...relatives[kind].keys()]))]
			.sort((a, b) => Math.max(...valuesOf(b)) - Math.max(...valuesOf(a)));
		const names = nameCells(ids, state);

		listing(kind, [kind, ...data.differential ? ["base", "new", "change"] : [data.counters[counter].name]],
			ids.map((other, index) => [names[index],
				...valuesOf(other).map((value, side) => amount(selection, columns[side], value, LEAST_SHARE > 0)),
				...data.differential ? [change(...valuesOf(other))] : []]),
			LEAST_SHARE ? `The narrowest ${kind} are not in this file.` : ids.length ? "" : `No ${kind} in this selection.`);
	}
}

function whyNoLines(id, selection) {
	const { module, label } = functions[id];

	if (data.differential)
		return "A comparison has no lines: 'pmccollect annotate --base' sets them side by side.";
	if (label || !module)
		return "This is not code, so it has no lines.";
	if (data.facts.some(([key]) => key === "aspt_layout"))
		return "No source lines: those of .abc files are not read.";
	if (!selection.linesOf(id).length)
		return "It has no cost of its own in this selection, so no line has counts.";
	if (LEAST_SHARE)
		return "No source lines: they are too small for this file, or have no debug information.";
	return module === "[kernel]" ? "No source lines: they take a --vmlinux with debug information." :
		`No source lines: no debug information was found for ${module}; build with -g, or give its debug file with --debug-dir.`;
}

function whyNoText(file) {
	const source = sources.get(file);

	if (!data.source)
		return "exported with --no-source";
	if (!source)
		return "its text did not fit in this file";
	if (source.is_refused)
		return "left out, since it is not named as source files are";
	if (!source.text)
		return "not found at export; say where with --substitute OLD=NEW";
	return source.is_newer ? "newer than the binary, so its lines may have moved" : "";
}

// The counted lines of one file in order, among the text near them.
function sourceListing(file, counted, { selection, counter }) {
	const text = new Map((sources.get(file) || {}).text);
	const byNumber = new Map(counted.map(line => [line.number, line]));
	const near = counted.flatMap(({ number }) => Array.from({ length: 2 * SOURCE_CONTEXT + 1 }, (_, i) => number + i - SOURCE_CONTEXT));
	const numbers = [...new Set(near)].filter(number => text.has(number) || byNumber.has(number)).sort((a, b) => a - b);
	const rows = numbers.map((number, index) => {
		const value = byNumber.has(number) && byNumber.get(number).values[counter];

		return element("tr", { className: index && numbers[index - 1] < number - 1 ? "gap" : "" },
			element("td", {}, value ? amount(selection, counter, value) : ""), element("td", { className: "hint" }, number),
			element("td", { className: "text code" }, text.get(number) || ""));
	});

	return [element("p", { className: "path" }, data.tree.files[file], " ", hint(whyNoText(file))),
		...text.size ? [element("table", {}, element("tbody", {}, ...rows))] : []];
}

function showLines(id, view) {
	const { selection, counter } = view;
	const all = data.differential ? [] : selection.linesOf(id).sort((a, b) => b.values[counter] - a.values[counter] || a.number - b.number);
	const placed = all.filter(line => line.number);
	const label = ({ file, number }) => number ? `${data.tree.files[file].split("/").pop()}:${number}` :
		LEAST_SHARE ? "smaller lines, or none" : "no line";
	const files = [...new Set(placed.map(line => line.file))];

	listing("lines", ["hottest lines", data.counters[counter].name],
		(placed.length ? all : []).map(line => [label(line), amount(selection, counter, line.values[counter])]),
		placed.length ? "" : whyNoLines(id, selection));
	fill("source", files.flatMap(file => sourceListing(file, placed.filter(line => line.file === file), view)));
}

// An id of 0 closes it.
function showDetails(id, view, state) {
	byId("details").hidden = !id;
	if (!id)
		return;
	const { name, module, file, unnamed } = functions[id];

	fill("details-title", [name]);
	fill("details-place", [[module, file, unnamed !== undefined && `no name: ${data.tree.unnamed[unnamed].reason}`].filter(Boolean).join("; ")]);
	fill("details-figures", functionColumns(view).map(column =>
		element("span", {}, hint(`${column.label} ${column.note || ""}`), ...column.content(id))));
	showRelatives(id, view, state);
	showLines(id, view);
}
