// SPDX-License-Identifier: GPL-2.0-or-later
// Who ran on each CPU. Time is cut into bins; a span is [first bin, bins, thread, domain, busy percent].
// Its runs follow one another, each from the start of the export's --time. Dragging narrows the page.
/* global data, byId, element, fill, swatch, brief, seconds, themeColour, prepareCanvas, METER_PX, meterRateAt, drawMeter,
   FROM_NS */
/* exported Timeline */

const LABEL_PX = 64;
const AXIS_PX = 20;
const ACTIVITY_PX = 26;
const TICK_PX = 80;
const LABELLED_LANE_PX = 14;
const LEAST_DRAG_PX = 4;
const OWNER_COLOURS = ["#3b7ddd", "#e8913a", "#3aa876", "#d9556b", "#9270d8", "#35aec2", "#c2ab2e", "#c76bb5"];
const DOMAIN_COLOURS = ["#64748b", "#0f9488", "#b4690e", "#7c4ddb", "#be3a74", "#5f8f14"];
const OTHER_COLOUR = "#a3abb9";

// Names come busiest first, and only the busiest get a colour of their own.
function ownerLegend(title, names, colours) {
	return [element("span", {}, title), ...names.slice(0, colours.length).map((name, i) => swatch(colours[i], name)),
		...names.length > colours.length ? [swatch(OTHER_COLOUR, `${names.length - colours.length} more`)] : []];
}

class Timeline {
	constructor(state, narrowing) {
		Object.assign(this, data.timeline, { state, narrowing });
		this.canvas = byId("timeline");
		this.laneHeight = this.cpus.length <= 4 ? 30 : this.cpus.length <= 16 ? 16 : 7;
		this.duration = this.bins * this.bin_ns;
		this.runs = this.run_ends.map((end, run) => ({ start: run ? this.run_ends[run - 1] : 0, end }));
		this.cursor = this.drag = null;
		for (const type of ["mousemove", "click"])
			this.canvas.addEventListener(type, event => this.point(Math.floor(event.offsetY / this.laneHeight),
				Math.floor((event.offsetX - LABEL_PX) / this.binWidth)));
		if (narrowing.binNs && this.runs.length)
			this.listenForDrags();
		this.canvas.addEventListener("keydown", event => this.onKey(event));
		fill("timeline-threads", ownerLegend("Threads", this.threads, OWNER_COLOURS));
		fill("timeline-domains", ownerLegend("Domains", this.domains, DOMAIN_COLOURS));
		byId("timeline-domains").hidden = this.domains.every(name => name === "[unknown]");
		fill("timeline-detail", [`Each ${brief(this.bin_ns, "ns")}${data.differential ? " of the new recording" : ""} shows ${this.sampled ? "its most sampled thread" :
			"its dominant thread; a lower bar is a CPU partly idle"}. Point, or use the arrow keys.`]);
	}

	listenForDrags() {
		const { canvas } = this;

		canvas.classList.add("drags");
		canvas.addEventListener("pointerdown", event => {
			this.drag = event.button ? null : { x: event.offsetX, span: null };
			canvas.setPointerCapture(event.pointerId);
		});
		canvas.addEventListener("pointermove", event => {
			if (this.drag && (this.drag.span || Math.abs(event.offsetX - this.drag.x) >= LEAST_DRAG_PX)) {
				this.drag.span = this.spanBetween(this.drag.x, event.offsetX);
				byId("time").value = this.drag.span.text;
				this.draw();
			}
		});
		canvas.addEventListener("pointerup", () => {
			const span = this.drag && this.drag.span;

			this.drag = null;
			if (span)
				this.state.set({ time: span.text });
		});
		canvas.addEventListener("pointercancel", () => this.cancelDrag());
	}

	// Returns whether there was one.
	cancelDrag() {
		if (!this.drag)
			return false;
		this.drag = null;
		this.narrowing.setControls();
		this.draw();
		return true;
	}

	xOf(time) {
		return LABEL_PX + time / this.bin_ns * this.binWidth;
	}

	runAt(time) {
		return this.runs.find(({ end }) => time < end) || this.runs[this.runs.length - 1] || { start: 0 };
	}

	// It lies in the run where the drag began.
	spanBetween(...xs) {
		const times = xs.map(x => (x - LABEL_PX) / this.binWidth * this.bin_ns);
		const { start } = this.runAt(times[0]);

		return this.narrowing.snap(...times.map(time => FROM_NS + time - start).sort((a, b) => a - b));
	}

	// Veils what is outside the span, in every run.
	drawSpan(context, { from, to }, height) {
		for (const { start, end } of this.runs) {
			const [left, first, last, right] = [start, start + from - FROM_NS, start + to - FROM_NS, end]
				.map(time => this.xOf(Math.min(time, end, this.duration)));

			context.fillStyle = themeColour("--veil");
			context.fillRect(left, 0, first - left, height);
			context.fillRect(last, 0, right - last, height);
			context.strokeStyle = themeColour("--accent");
			context.strokeRect(first, 0.5, last - first, height - 1);
		}
	}

	draw() {
		const width = this.canvas.clientWidth;
		const { activity } = this.narrowing;
		const axisY = this.cpus.length * this.laneHeight + (activity ? ACTIVITY_PX : 0);
		const metersY = axisY + AXIS_PX;
		const context = prepareCanvas(this.canvas, width, metersY + this.meters.length * METER_PX);

		this.binWidth = (width - LABEL_PX) / this.bins;
		this.cpus.forEach((cpu, lane) => this.drawLane(context, cpu, lane * this.laneHeight));
		if (activity)
			this.drawActivity(context, activity, axisY - ACTIVITY_PX);
		this.drawAxis(context, axisY);
		this.meters.forEach((meter, i) => drawMeter(context, meter, LABEL_PX, metersY + i * METER_PX, this.binWidth / this.bin_ns));
		const span = this.drag && this.drag.span || this.narrowing.span;

		if (span)
			this.drawSpan(context, span, axisY);
		if (this.cursor) {
			context.fillStyle = themeColour("--text");
			context.fillRect(LABEL_PX + this.cursor.bin * this.binWidth, this.cursor.lane * this.laneHeight, 2, this.laneHeight - 1);
		}
	}

	drawLane(context, { cpu, spans }, y) {
		const [strip, gap] = this.laneHeight > 16 ? [4, 4] : this.laneHeight > 7 ? [3, 2] : [1, 1];
		const height = this.laneHeight - strip - gap - 1;

		context.fillStyle = themeColour("--page");
		context.fillRect(LABEL_PX, y, this.bins * this.binWidth, this.laneHeight - gap);
		context.fillStyle = themeColour("--faint");
		if (y / this.laneHeight % Math.ceil(LABELLED_LANE_PX / this.laneHeight) === 0)
			context.fillText(`CPU ${cpu}`, 0, y + Math.max(this.laneHeight - gap, 12) / 2);
		for (const [first, count, thread, domain, busy] of spans) {
			const x = Math.round(LABEL_PX + first * this.binWidth);
			const width = Math.max(1, Math.round(LABEL_PX + (first + count) * this.binWidth) - x);
			const bar = Math.max(2, height * busy / 100);

			context.fillStyle = OWNER_COLOURS[thread] || OTHER_COLOUR;
			context.fillRect(x, y + height - bar, width, bar);
			context.fillStyle = DOMAIN_COLOURS[domain] || OTHER_COLOUR;
			context.fillRect(x, y + height + 1, width, strip);
		}
	}

	// When the chosen threads ran: their samples in each of the narrowing's bins.
	drawActivity(context, samples, y) {
		const { binNs } = this.narrowing;
		const peak = Math.max(1, ...samples);
		const edge = bin => Math.round(this.xOf(Math.max(bin * binNs - FROM_NS % binNs, 0)));

		context.fillStyle = themeColour("--faint");
		context.fillText("chosen", 0, y + ACTIVITY_PX / 2);
		context.fillStyle = themeColour("--accent");
		samples.forEach((count, bin) => context.fillRect(edge(bin), y + ACTIVITY_PX - 2,
			Math.max(edge(bin + 1) - edge(bin), 1), -(ACTIVITY_PX - 4) * count / peak));
	}

	// Labels are seconds from the start of their run, as --time has them. One that would touch the last is left out.
	drawAxis(context, y) {
		const width = this.bins * this.binWidth;
		const least = Math.max(this.duration * TICK_PX / Math.max(width, 1), 1);
		const step = [1, 2, 5, 10].map(times => times * 10 ** Math.floor(Math.log10(least))).find(size => size >= least);
		let free = 0;

		context.fillStyle = themeColour("--faint");
		for (const { start, end } of this.runs.length ? this.runs : [{ start: 0, end: this.duration }]) {
			const after = FROM_NS + Math.min(end, this.duration) - start;

			for (let time = FROM_NS, ticks = 0; time < after && ticks < width; time = (Math.floor(time / step) + 1) * step, ticks++) {
				const x = this.xOf(start + time - FROM_NS);
				const label = `${seconds(time)} s`;
				const right = x + 4 + context.measureText(label).width;

				if (x < free || right > LABEL_PX + width)
					continue;
				context.fillRect(x, y, 1, 12);
				context.fillText(label, x + 4, y + 8);
				free = right + 6;
			}
		}
	}

	point(lane, bin) {
		if (!this.cpus[lane] || bin < 0 || bin >= this.bins)
			return;
		const span = this.cpus[lane].spans.find(([first, count]) => bin >= first && bin < first + count);
		const time = bin * this.bin_ns;
		const parts = [`CPU ${this.cpus[lane].cpu}`, `at ${seconds(FROM_NS + time - this.runAt(time).start)} s`];

		if (span)
			parts.push(`domain ${this.domains[span[3]]}`, this.sampled ? "" : `${span[4]}% busy`);
		parts.push(...this.meters.map(meter => `${meter.name} ${meterRateAt(meter, time)}`));
		this.cursor = { lane, bin };
		fill("timeline-detail", [element("strong", {}, span ? this.threads[span[2]] : "idle or not selected"),
			...parts.map(text => element("span", {}, text))]);
		this.draw();
	}

	// Left and right go from span to span.
	onKey(event) {
		const { lane, bin } = this.cursor || { lane: 0, bin: -1 };
		const starts = this.cpus[lane].spans.map(([first]) => first);
		const target = {
			ArrowUp: [lane - 1, Math.max(bin, 0)],
			ArrowDown: [lane + 1, Math.max(bin, 0)],
			ArrowLeft: [lane, Math.max(0, ...starts.filter(first => first < bin))],
			ArrowRight: [lane, Math.min(this.bins - 1, ...starts.filter(first => first > bin))],
		}[event.key];

		if (target) {
			this.point(...target);
			event.preventDefault();
		}
	}
}
