// SPDX-License-Identifier: GPL-2.0-or-later
// Who ran on each CPU. Time is cut into bins; a span is [first bin, bins, thread, domain, busy percent].
/* global data, byId, element, fill, swatch, brief, themeColour, prepareCanvas, METER_PX, meterRateAt, drawMeter */
/* exported Timeline */

const LABEL_PX = 64;
const AXIS_PX = 20;
const OWNER_COLOURS = ["#3b7ddd", "#e8913a", "#3aa876", "#d9556b", "#9270d8", "#35aec2", "#c2ab2e", "#c76bb5"];
const DOMAIN_COLOURS = ["#64748b", "#0f9488", "#b4690e", "#7c4ddb", "#be3a74", "#5f8f14"];
const OTHER_COLOUR = "#a3abb9";

// Names come busiest first, and only the busiest get a colour of their own.
function ownerLegend(title, names, colours) {
	return [element("span", {}, title), ...names.slice(0, colours.length).map((name, i) => swatch(colours[i], name)),
		...names.length > colours.length ? [swatch(OTHER_COLOUR, `${names.length - colours.length} more`)] : []];
}

class Timeline {
	constructor() {
		Object.assign(this, data.timeline);
		this.canvas = byId("timeline");
		this.laneHeight = this.cpus.length > 16 ? 16 : 34;
		this.cursor = null;
		this.canvas.addEventListener("mousemove", event => this.point(Math.floor(event.offsetY / this.laneHeight),
			Math.floor((event.offsetX - LABEL_PX) / this.binWidth)));
		this.canvas.addEventListener("keydown", event => this.onKey(event));
		fill("timeline-threads", ownerLegend("Threads", this.threads, OWNER_COLOURS));
		fill("timeline-domains", ownerLegend("Domains", this.domains, DOMAIN_COLOURS));
		fill("timeline-detail", [`Each ${brief(this.bin_ns, "ns")} shows ${this.sampled ? "its most sampled thread" :
			"its dominant thread; a lower bar is a CPU partly idle"}. Point, or use the arrow keys.`]);
	}

	draw() {
		const width = this.canvas.clientWidth;
		const metersY = this.cpus.length * this.laneHeight + AXIS_PX;
		const context = prepareCanvas(this.canvas, width, metersY + this.meters.length * METER_PX);

		this.binWidth = (width - LABEL_PX) / this.bins;
		this.cpus.forEach((cpu, lane) => this.drawLane(context, cpu, lane * this.laneHeight));
		this.drawAxis(context);
		this.meters.forEach((meter, i) => drawMeter(context, meter, LABEL_PX, metersY + i * METER_PX, this.binWidth / this.bin_ns));
		if (this.cursor) {
			context.fillStyle = themeColour("--text");
			context.fillRect(LABEL_PX + this.cursor.bin * this.binWidth, this.cursor.lane * this.laneHeight, 2, this.laneHeight - 4);
		}
	}

	drawLane(context, { cpu, spans }, y) {
		const strip = this.laneHeight > 16 ? 5 : 3;
		const height = this.laneHeight - strip - 5;

		context.fillStyle = themeColour("--page");
		context.fillRect(LABEL_PX, y, this.bins * this.binWidth, this.laneHeight - 4);
		context.fillStyle = themeColour("--faint");
		context.fillText(`CPU ${cpu}`, 0, y + this.laneHeight / 2 - 2);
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

	drawAxis(context) {
		const duration = this.bins * this.bin_ns;
		const decade = 10 ** Math.floor(Math.log10(duration / 4));
		const step = decade * [1, 2, 5, 10].find(times => duration / (decade * times) <= 9);
		const y = this.cpus.length * this.laneHeight;

		context.fillStyle = themeColour("--faint");
		for (let time = 0; time < duration * 0.95; time += step) {
			const x = LABEL_PX + time / this.bin_ns * this.binWidth;

			context.fillRect(x, y, 1, 12);
			context.fillText(time ? brief(time, "ns") : "0", x + 4, y + 8);
		}
	}

	point(lane, bin) {
		if (!this.cpus[lane] || bin < 0 || bin >= this.bins)
			return;
		const span = this.cpus[lane].spans.find(([first, count]) => bin >= first && bin < first + count);
		const parts = [`CPU ${this.cpus[lane].cpu}`, `at ${brief(bin * this.bin_ns, "ns")}`];

		if (span)
			parts.push(`domain ${this.domains[span[3]]}`, this.sampled ? "" : `${span[4]}% busy`);
		parts.push(...this.meters.map(meter => `${meter.name} ${meterRateAt(meter, bin * this.bin_ns)}`));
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
