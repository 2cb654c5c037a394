// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/gmon.h"

#include <endian.h>
#include <sys/gmon_out.h>

#include "util/sorted.h"

/* A bin covers two bytes, gprof's finest. Only the pages that were hit are written. */
#define BIN_BYTES 2
#define PAGE_BINS 256
#define PAGE_BYTES ((uint64_t)PAGE_BINS * BIN_BYTES)
#define DIMENSION_SIZE 15

/* A bin holds 65,535, and a larger value repeats its page, so large counts use a larger unit. */
#define MOST_UNITS 10000000

static bool has_file(const struct code *code, uint32_t id)
{
	const struct frame *frame = &code->frames.items[id];
	enum binary_kind kind = code->binaries.items[frame->binary].kind;

	return frame->binary && frame->kind != FRAME_NAME && kind != BINARY_ANONYMOUS &&
	       kind != BINARY_ABC;
}

/* Binaries with one build id share a file. */
static struct gmon_file *file_of(struct gmon *gmon, const struct code *code, uint32_t frame)
{
	uint32_t binary = code->frames.items[frame].binary;
	uint32_t *known = vec_slot(&gmon->file_of_binary, binary);
	char id[BUILD_ID_TEXT_SIZE];

	if (!*known) {
		if (!*build_id_text(&code->binaries.items[binary].build_id, id))
			snprintf(id, sizeof(id), "unknown-%u", binary);
		*known = strings_intern(&gmon->ids, id);
		if (*known > gmon->files.count)
			vec_push(&gmon->files,
				 (struct gmon_file){ .binary = binary,
						     .id = strings_text(&gmon->ids, *known) });
	}
	return &gmon->files.items[*known - 1];
}

/* Looking up the frame's name sets its binary's bias. A call ends just before its return address. */
static uint64_t link_address(const struct profile *profile, uint32_t frame)
{
	const struct code *code = &profile->catalog->code;

	functions_of_frame(profile->functions, frame);
	return code_frame_address(code, frame) - (code->frames.items[frame].kind == FRAME_RETURN);
}

static void add_to_bin(struct gmon *gmon, uint32_t frame, uint64_t value)
{
	const struct profile *profile = gmon->measure->profile;
	struct gmon_file *file = file_of(gmon, &profile->catalog->code, frame);
	uint32_t *bin = vec_slot(&gmon->bin_of_frame, frame);

	if (!*bin) {
		vec_push(&file->bins, (struct gmon_bin){ link_address(profile, frame), 0 });
		*bin = file->bins.count;
	}
	file->bins.items[*bin - 1].value += value;
	file->total += value;
}

/* An arc counts once a stack, however deep a recursion is. */
static void add_to_arc(struct gmon *gmon, uint32_t caller, uint32_t callee, size_t entry)
{
	const struct profile *profile = gmon->measure->profile;
	const struct code *code = &profile->catalog->code;
	uint64_t key = pair_key(caller, functions_of_frame(profile->functions, callee));
	struct gmon_file *file = file_of(gmon, code, caller);
	struct gmon_arc *arc;

	if (!map_get(&gmon->arc_ids, key)) {
		vec_push(&file->arcs, (struct gmon_arc){ .caller = link_address(profile, caller),
							 .callee = link_address(profile, callee) });
		map_set(&gmon->arc_ids, key, file->arcs.count);
	}
	arc = &file->arcs.items[map_get(&gmon->arc_ids, key) - 1];
	if (arc->last_entry != entry + 1)
		arc->value += measure_value(gmon->measure, entry);
	arc->last_entry = entry + 1;
}

static void add_stack(struct gmon *gmon, uint32_t stack, size_t entry)
{
	const struct code *code = &gmon->measure->profile->catalog->code;

	if (has_file(code, code_leaf(code, stack)))
		add_to_bin(gmon, code_leaf(code, stack), measure_value(gmon->measure, entry));
	else
		gmon->unplaced += measure_value(gmon->measure, entry);
	for (; stack; stack = recursion_next(&gmon->recursion, stack)) {
		uint32_t callee = code_leaf(code, stack);
		uint32_t caller = code_leaf(code, code->stacks.items[stack].parent);

		if (has_file(code, callee) && has_file(code, caller) &&
		    code->frames.items[callee].binary == code->frames.items[caller].binary)
			add_to_arc(gmon, caller, callee, entry);
	}
}

int gmon_init(struct gmon *gmon, const struct measure *measure, struct error *err)
{
	const struct profile *profile = measure->profile;

	*gmon = (struct gmon){ .measure = measure };
	if (recursion_init(&gmon->recursion, profile, err) < 0)
		return error_result(err);
	for (size_t entry = 0; entry < profile->entries.count; entry++) {
		if (measure_value(measure, entry))
			add_stack(gmon, profile->entries.items[entry].owner.stack, entry);
	}
	vec_for_each(file, &gmon->files)
		vec_sort(&file->bins, compare_starts);
	return 0;
}

void gmon_fini(struct gmon *gmon)
{
	vec_for_each(file, &gmon->files) {
		vec_fini(&file->bins);
		vec_fini(&file->arcs);
	}
	vec_fini(&gmon->files);
	strings_fini(&gmon->ids);
	vec_fini(&gmon->file_of_binary);
	vec_fini(&gmon->bin_of_frame);
	map_fini(&gmon->arc_ids);
	free(gmon->recursion.next);
}

/* What one count of a file stands for. gprof shows counts / rate, and calls that @dimension. */
struct gmon_unit {
	uint64_t size;
	uint32_t rate;
	char dimension[DIMENSION_SIZE + 1];
};

static struct gmon_unit unit_of(const struct measure *measure, uint64_t total)
{
	struct gmon_unit unit = { .size = 1, .rate = 1 };
	unsigned char exponent = 0;
	char text[32];

	for (; total / unit.size > MOST_UNITS; unit.size *= 10)
		exponent++;
	if (measure->nanoseconds && unit.size <= NS_PER_SECOND) {
		unit.rate = NS_PER_SECOND / unit.size;
		strcpy(text, "seconds");
	} else if (exponent) {
		snprintf(text, sizeof(text), "1e%u %.20s", exponent, measure->name);
	} else {
		snprintf(text, sizeof(text), "%.20s", measure->name);
	}
	for (size_t i = 0; i < DIMENSION_SIZE && text[i]; i++)
		unit.dimension[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
	return unit;
}

static void put_integer(FILE *out, uint64_t value, size_t size)
{
	uint64_t little = htole64(value);

	fwrite_unlocked(&little, size, 1, out);
}

/* gprof adds up records of the same addresses. */
static void write_page(FILE *out, const struct gmon_unit *unit, uint64_t start,
		       uint64_t bins[PAGE_BINS])
{
	uint64_t left;

	do {
		put_integer(out, GMON_TAG_TIME_HIST, sizeof(uint8_t));
		put_integer(out, start, sizeof(uint64_t));
		put_integer(out, start + PAGE_BYTES, sizeof(uint64_t));
		put_integer(out, PAGE_BINS, sizeof(uint32_t));
		put_integer(out, unit->rate, sizeof(uint32_t));
		fwrite(unit->dimension, 1, DIMENSION_SIZE, out);
		putc(unit->dimension[0], out);
		left = 0;
		for (size_t i = 0; i < PAGE_BINS; i++) {
			uint64_t part = MIN(bins[i], UINT16_MAX);

			put_integer(out, part, sizeof(uint16_t));
			bins[i] -= part;
			left |= bins[i];
		}
	} while (left);
}

static void write_histogram(FILE *out, const struct gmon_file *file, const struct gmon_unit *unit)
{
	const struct gmon_bin *bins = file->bins.items;
	uint64_t carried = unit->size / 2; /* from bin to bin, so that rounding keeps the total */
	size_t at = 0;

	/* gprof refuses a file without a histogram, so a binary with only calls gets an empty one. */
	do {
		uint64_t start = at < file->bins.count ? bins[at].address & -PAGE_BYTES : 0;
		uint64_t page[PAGE_BINS] = { 0 };

		for (; at < file->bins.count && bins[at].address - start < PAGE_BYTES; at++) {
			carried += bins[at].value;
			page[(bins[at].address - start) / BIN_BYTES] += carried / unit->size;
			carried %= unit->size;
		}
		write_page(out, unit, start, page);
	} while (at < file->bins.count);
}

void gmon_write(FILE *out, const struct gmon *gmon, const struct gmon_file *file)
{
	struct gmon_hdr header = { .cookie = { 'g', 'm', 'o', 'n' }, .version = { GMON_VERSION } };
	struct gmon_unit unit = unit_of(gmon->measure, file->total);

	fwrite(&header, sizeof(header), 1, out);
	write_histogram(out, file, &unit);
	vec_for_each(arc, &file->arcs) {
		put_integer(out, GMON_TAG_CG_ARC, sizeof(uint8_t));
		put_integer(out, arc->caller, sizeof(uint64_t));
		put_integer(out, arc->callee, sizeof(uint64_t));
		put_integer(out, MIN(MAX(arc->value / unit.size, 1), UINT32_MAX), sizeof(uint32_t));
	}
}
