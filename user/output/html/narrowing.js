// SPDX-License-Identifier: GPL-2.0-or-later
// The controls that narrow the page to a name, a process, a thread and a span of time.
/* global data, byId, element, fill, brief, seconds, percent, whole, tracks, sumTracks, samplesByBin, narrow */
/* exported FROM_NS, Narrowing */

const FROM_NS = data.from_ns || 0;
const TO_NS = data.to_ns || Infinity;
const MOST_CHOICES = 300;
const TRACK_KEYS = ["comm", "pid", "tid"];
const TRACK_LABELS = {
	comm: track => track.comm,
	pid: track => `${track.pid} ${track.process || ""}`,
	tid: track => `${track.tid} ${track.comm || ""}`,
};

const shellWord = text => /^[\w./:@%+=,-]+$/.test(text) ? text : `'${text.replace(/'/g, "'\\''")}'`;
const quoteValues = options => options && options.split(/ (?=--)/).map(option => option.replace(/(?<= ).+/, shellWord)).join(" ");

class Narrowing {
	constructor(state) {
		this.state = state;
		this.binNs = data.narrowing && data.narrowing.bin_ns;
		byId("narrow-controls").hidden = !data.narrowing;
		byId("time-box").hidden = !this.binNs;
		for (const key of TRACK_KEYS)
			byId(key).addEventListener("change", () => state.set({ [key]: byId(key).value }));
		byId("time").addEventListener("change", () => this.typeSpan(byId("time")));
		byId("time").addEventListener("input", () => byId("time").setCustomValidity(""));
		byId("everything").addEventListener("click", () => this.clear());
	}

	clear() {
		this.state.set({ comm: "", pid: "", tid: "", time: "" });
	}

	// The nearest span that the page holds: its bins, and its ends in nanoseconds from a run's start.
	snap(fromNs, toNs) {
		const origin = Math.floor(FROM_NS / this.binNs);
		const edge = (ns, least, most) => Math.min(Math.max(
			ns <= FROM_NS ? 0 : ns >= TO_NS ? Infinity : Math.round(ns / this.binNs) - origin, least), most);
		const first = edge(fromNs, 0, data.narrowing.bins - 1);
		const end = edge(toNs, first + 1, data.narrowing.bins);
		const [from, to] = [Math.max((origin + first) * this.binNs, FROM_NS), Math.min((origin + end) * this.binNs, TO_NS)];

		return { bins: [first, end], from, to, text: `${seconds(from)},${seconds(to)}` };
	}

	// From FROM,TO in seconds, where either may be left out; null if it is not that.
	parseSpan(text) {
		const ends = text.split(",").map((part, index) => part.trim() ? Number(part) * 1e9 : index && Infinity);

		return this.binNs && ends.length === 2 && ends[0] >= 0 && ends[1] > ends[0] ? this.snap(...ends) : null;
	}

	typeSpan(input) {
		const span = this.parseSpan(input.value);

		if (span || !input.value.trim()) {
			input.value = span ? span.text : "";
			this.state.set({ time: input.value });
		} else {
			input.setCustomValidity("Give FROM,TO in seconds from the start, such as 0.5,2");
			input.reportValidity();
		}
	}

	passes(track, keys) {
		return keys.every(key => !this.chosen[key] || (track[key] !== null && String(track[key]) === this.chosen[key]));
	}

	// Sets ->span, ->isActive and ->selection from the state; and ->activity, if threads are chosen in a single run.
	update() {
		this.span = this.parseSpan(this.state.get("time"));
		this.chosen = Object.fromEntries(TRACK_KEYS.map(key => [key, data.narrowing ? this.state.get(key) : ""]));
		const hasThreads = Object.values(this.chosen).some(Boolean);
		const isChosen = tracks.map(track => this.passes(track, TRACK_KEYS));

		this.isActive = hasThreads || Boolean(this.span);
		this.bins = this.span ? this.span.bins : [0, Infinity];
		this.selection = this.isActive ? narrow(isChosen, this.bins) : whole;
		this.activity = hasThreads && this.binNs && data.runs === 1 ? samplesByBin(isChosen) : null;
	}

	// Why the selection has no figures for this counter; or null.
	flaw(counter) {
		return this.isActive ? data.narrowing.columns[counter].flaw : null;
	}

	// Those that the other menus leave, largest first.
	fillMenu(key, sums) {
		const others = TRACK_KEYS.filter(other => other !== key);
		const choices = new Map();
		let all = 0;

		for (const index of [...tracks.keys()].sort((a, b) => sums[b] - sums[a])) {
			const track = tracks[index];
			const value = String(track[key]);

			if (!this.passes(track, others))
				continue;
			all += sums[index];
			if (track[key] === null)
				continue;
			if (!choices.has(value))
				choices.set(value, { value, label: TRACK_LABELS[key](track), sum: 0 });
			choices.get(value).sum += sums[index];
		}
		const ranked = [...choices.values()].sort((a, b) => b.sum - a.sum);
		const shown = ranked.slice(0, MOST_CHOICES);
		const own = this.chosen[key];

		if (own && !shown.some(({ value }) => value === own))
			shown.push(choices.get(own) || { value: own, label: own, sum: 0 });
		// With --module or --function, the tracks' sums are of more than the page shows.
		fill(key, [element("option", { value: "" }, "all"), ...shown.map(({ value, label, sum }) =>
			element("option", { value }, data.selects_code ? label : `${label} (${percent(sum, all)})`)),
		...ranked.length > shown.length ?
			[element("option", { disabled: true }, `${ranked.length - shown.length} more: narrow by another menu first`)] : []]);
	}

	// The options that give a report of this selection.
	options() {
		const own = { ...this.chosen, time: this.span && this.span.text };

		return [...Object.entries(own).map(([key, value]) => value ? `--${key} ${shellWord(value)}` : quoteValues(data.filters[key])),
			quoteValues(data.filters.others), data.filters.kernel].filter(Boolean).join(" ");
	}

	notes() {
		const cells = data.narrowing;

		if (!cells)
			return data.differential ? [] : ["The input was too large for this page to be narrowed."];
		return [
			this.binNs ? `Times snap to ${brief(this.binNs, "ns")}${data.runs > 1 ? ", and a span is that of every run" : ""}.` :
				"This input has no times to narrow by.",
			this.isActive && "The split by function is estimated from the selected samples, as in a report.",
			cells.least_share && `To keep this file small, threads under ${+(100 * cells.least_share).toPrecision(1)}% ` +
				"of the whole cannot be chosen, and a narrowed split is approximate (~): it is from a sample of the stacks.",
			...data.counters.map(({ name }, counter) => this.flaw(counter) &&
				`${name} ${this.flaw(counter)}, so this page cannot narrow it.`),
		].filter(Boolean);
	}

	draw(counter) {
		const cautions = this.isActive ? data.narrowing.cautions.filter(text => !data.warnings.includes(text)) : [];

		if (data.narrowing) {
			const sums = sumTracks(data.narrowing.columns[counter].flaw ? 0 : counter, this.bins);

			for (const key of TRACK_KEYS)
				this.fillMenu(key, sums);
		}
		byId("everything").disabled = !this.isActive;
		byId("repeat").hidden = !this.isActive;
		fill("repeat-command", [`pmccollect report ${this.options()}`]);
		fill("narrow-note", [this.notes().join(" ")]);
		fill("narrow-warnings", cautions.map(text => element("p", { className: "warning" }, text)));
	}

	setControls() {
		for (const key of TRACK_KEYS)
			byId(key).value = this.chosen[key];
		byId("time").value = this.span ? this.span.text : "";
		byId("time").setCustomValidity("");
	}
}
