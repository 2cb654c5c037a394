// SPDX-License-Identifier: GPL-2.0-or-later
// Every figure in the graph, the tables and the totals is a sum over the places of one Profile:
// the whole export's, or that of the selection (split.js).
// A place is a node, the function whose own cost it is, and a source line: see model.h.
// Nodes are in preorder. Node 0 is the root, function 0 is the root's, and line 0 is no line.
/* global data */
/* exported nodes, functions, lines, LEAST_SHARE, baseOf, Profile, whole */

const { nodes, functions, lines, places } = data.tree;
// What had less than this share of the whole export has been merged.
const LEAST_SHARE = data.tree.least_share;
const NODE_COUNT = nodes.depth.length;

// A comparison has a second column for each counter.
const baseOf = counter => data.counters.length + counter;

// Calls visit(node, calls) in preorder, where calls[f] is how often function f is on the node's stack.
function walkNodes(visit) {
	const calls = new Int32Array(functions.length);
	const path = [];

	for (let node = 0; node < NODE_COUNT; node++) {
		while (path.length > nodes.depth[node])
			calls[nodes.function[path.pop()]]--;
		calls[nodes.function[node]]++;
		visit(node, calls, path);
		path.push(node);
	}
}

// Adds each node's parent, the end of its subtree, and whether it is the outermost call of its function.
function linkNodes() {
	nodes.parent = new Int32Array(NODE_COUNT);
	nodes.isOutermost = new Uint8Array(NODE_COUNT);
	nodes.end = new Int32Array(NODE_COUNT);
	walkNodes((node, calls, path) => {
		const own = functions[nodes.function[node]];

		nodes.parent[node] = node ? path[path.length - 1] : -1;
		nodes.isOutermost[node] = calls[nodes.function[node]] === 1;
		own.isInlined = own.isInlined !== false && nodes.inlined[node] === 1;
	});
	for (let node = NODE_COUNT - 1; node >= 0; node--) {
		nodes.end[node] = nodes.end[node] || node + 1;
		if (node && !nodes.end[nodes.parent[node]])
			nodes.end[nodes.parent[node]] = nodes.end[node];
	}
}

// The places whose function is not on their node's stack, because its box was merged into a caller.
function findStrays() {
	const first = new Int32Array(NODE_COUNT).fill(-1);
	const next = new Int32Array(places.node.length);
	const found = [];

	places.node.forEach((node, place) => {
		next[place] = first[node];
		first[node] = place;
	});
	walkNodes((node, calls) => {
		for (let place = first[node]; place >= 0; place = next[place])
			if (!calls[places.function[place]])
				found.push(place);
	});
	return found;
}

function sumBy(keys, values, length) {
	const sums = new Float64Array(length);

	for (let i = 0; values && i < values.length; i++)
		sums[keys[i]] += values[i];
	return sums;
}

function addTo(map, key, value) {
	if (value)
		map.set(key, (map.get(key) || 0) + value);
}

class Profile {
	// values has, for each column, a value for each place; or null if all are 0.
	// An approximate one has exact sums, but only a sample of the stacks.
	constructor(values, isApproximate) {
		Object.assign(this, { values, isApproximate });
		this.known = new Map();
	}

	once(kind, column, compute) {
		if (!this.known.has(kind + column))
			this.known.set(kind + column, compute());
		return this.known.get(kind + column);
	}

	// By node, with its callees.
	widths(column) {
		return this.once("widths", column, () => {
			const sums = sumBy(places.node, this.values[column], NODE_COUNT);

			for (let node = NODE_COUNT - 1; node; node--)
				sums[nodes.parent[node]] += sums[node];
			return sums;
		});
	}

	sum(column) {
		return this.widths(column)[0];
	}

	// By function, without its callees.
	self(column) {
		return this.once("self", column, () => sumBy(places.function, this.values[column], functions.length));
	}

	// By function, with its callees. A stack counts once, however often the function is on it.
	total(column) {
		return this.once("total", column, () => {
			const sums = new Float64Array(functions.length);
			const widths = this.widths(column);

			for (let node = 0; node < NODE_COUNT; node++)
				if (nodes.isOutermost[node])
					sums[nodes.function[node]] += widths[node];
			for (const place of this.values[column] ? strays : [])
				sums[places.function[place]] += this.values[column][place];
			return sums;
		});
	}

	// The sum of the stacks that have a function for which isMatch is set.
	covered(column, isMatch) {
		const isUnder = new Uint8Array(NODE_COUNT);

		for (let node = 1; node < NODE_COUNT; node++)
			isUnder[node] = isUnder[nodes.parent[node]] || isMatch[nodes.function[node]];
		return (this.values[column] || []).reduce((sum, value, place) =>
			isUnder[places.node[place]] || isMatch[places.function[place]] ? sum + value : sum, 0);
	}

	// Maps from the callers and the callees of function id to their parts of its total.
	// As in a report, a stack has the caller of its innermost call and the callee of its outermost. A call of itself is no step.
	relatives(id, column) {
		const callerAt = new Int32Array(NODE_COUNT);
		const calleeAt = new Int32Array(NODE_COUNT);
		const found = { callers: new Map(), callees: new Map() };

		for (let node = 1; node < NODE_COUNT; node++) {
			const parent = nodes.parent[node];
			const [own, above] = [nodes.function[node], nodes.function[parent]];

			callerAt[node] = own === id && above !== id ? above : callerAt[parent];
			calleeAt[node] = calleeAt[parent] || (above === id && own !== id ? own : 0);
		}
		(this.values[column] || []).forEach((value, place) => {
			addTo(found.callers, callerAt[places.node[place]], value);
			addTo(found.callees, calleeAt[places.node[place]], value);
		});
		found.callers.delete(0);
		found.callees.delete(0);
		return found;
	}

	// The lines of function id's own cost, or of its inlined copies, each with a value for every column.
	linesOf(id) {
		const found = new Map();

		places.line.forEach((line, place) => {
			if (places.function[place] !== id && (!line || lines.function[line] !== id))
				return;
			const key = `${lines.file[line]}:${lines.number[line]}`;

			if (!found.has(key))
				found.set(key, { file: lines.file[line], number: lines.number[line], values: this.values.map(() => 0) });
			this.values.forEach((values, column) => found.get(key).values[column] += values ? values[place] : 0);
		});
		return [...found.values()].filter(({ values }) => values.some(Boolean));
	}
}

linkNodes();
const strays = LEAST_SHARE ? findStrays() : [];
const whole = new Profile(places.values, false);
