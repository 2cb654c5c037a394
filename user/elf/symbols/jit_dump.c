// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/jit_dump.h"

#include <stdio.h>

#include "elf/dwarf/bare_cfi.h"
#include "elf/symbols/jit_lines.h"
#include "util/alloc.h"
#include "util/bytes.h"
#include "util/map.h"
#include "util/ranges.h"
#include "util/vec.h"

#define MAGIC 0x4a695444
#define HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define MAX_RECORD_SIZE (64 << 20)
#define MAX_NAME_LENGTH 65536
#define FLAG_PROCESSOR_TIME 1

#define V8_PADDING 0xdeadbeef /* in its headers */

/* Where a function lies as far as its CFI knows. Only the distance between the two matters. */
#define CFI_ORIGIN 0x10000

enum jit_record_type {
	RECORD_LOAD = 0,
	RECORD_MOVE = 1,
	RECORD_LINES = 2,
	RECORD_UNWINDING = 4,
};

/* What stays the same when a function moves. Lines and CFI come in records before their function's. */
struct jit_details {
	void *load; /* holds the name and the code */
	struct jit_lines lines;
	byte_vec eh_frame;
	struct bare_cfi *cfi; /* made when first asked for */
	unsigned int machine;
};

struct jit_dump {
	byte_vec unparsed;
	const char *problem;
	bool has_header, is_big_endian, is_from_v8, has_processor_times;
	unsigned int machine;
	struct jit_details *next_details;
	byte_vec next_lines;

	vec_of(struct jit_function *) functions; /* in the file's order */
	struct map by_start; /* the number, from 1, of the last function that started there */

	/* The name of each range is its function's number, or "" for none. */
	struct ranges ever;
	struct ranges present; /* after the first present_count functions */
	size_t present_count;
};

struct jit_dump *jit_dump_new(void)
{
	struct jit_dump *dump = alloc_one(struct jit_dump);

	dump->next_details = alloc_one(struct jit_details);
	return dump;
}

static void details_free(struct jit_details *details)
{
	bare_cfi_free(details->cfi);
	vec_fini(&details->eh_frame);
	jit_lines_fini(&details->lines);
	free(details->load);
	free(details);
}

void jit_dump_free(struct jit_dump *dump)
{
	if (!dump)
		return;
	vec_for_each(function, &dump->functions) {
		if (!(*function)->moved_from)
			details_free((*function)->details);
		free(*function);
	}
	details_free(dump->next_details);
	vec_fini(&dump->functions);
	vec_fini(&dump->next_lines);
	vec_fini(&dump->unparsed);
	map_fini(&dump->by_start);
	ranges_fini(&dump->ever);
	ranges_fini(&dump->present);
	free(dump);
}

typedef void range_inserter(struct ranges *, uint64_t start, uint64_t end, const char *, size_t);

/* @insert is ranges_set() or ranges_merge(). A @number of 0 stands for no function. */
static void mark(struct ranges *ranges, range_inserter *insert, const struct segment *text,
		 size_t number)
{
	char name[24] = "";
	int length = number ? snprintf(name, sizeof(name), "%zu", number) : 0;

	insert(ranges, text->address, text->address + text->size, name, length);
}

static const struct jit_function *find_in(const struct jit_dump *dump, const struct ranges *ranges,
					  uint64_t address)
{
	const struct range *range = ranges_find(ranges, address);

	return range && *range->name ? dump->functions.items[strtoul(range->name, NULL, 10) - 1] :
				       NULL;
}

static void add_function(struct jit_dump *dump, const struct jit_function *function)
{
	vec_push(&dump->functions, alloc_copy(function, sizeof(*function)));
	map_set(&dump->by_start, function->text.address, dump->functions.count);
	mark(&dump->ever, ranges_merge, &function->text, dump->functions.count);
}

static void take_load(struct jit_dump *dump, struct bytes *record, uint64_t time_ns)
{
	struct jit_function function = { time_ns, .details = dump->next_details };
	struct jit_details *details = function.details;
	struct bytes lines = bytes_over(dump->next_lines.items, dump->next_lines.count);
	const uint8_t *name, *code;

	bytes_take(record, 16); /* pid, tid, and the address once more */
	function.text.address = bytes_u64(record);
	function.text.size = bytes_u64(record);
	bytes_u64(record); /* its serial number */
	name = record->at;
	if (strlen(bytes_string(record)) > MAX_NAME_LENGTH)
		record->overrun = true;
	code = bytes_take(record, function.text.size);
	if (record->overrun)
		return;
	details->load = alloc_copy(name, record->at - name);
	details->machine = dump->machine;
	function.name = details->load;
	function.text.bytes = (const uint8_t *)details->load + (code - name);
	lines.big_endian = record->big_endian;
	jit_lines_init(&details->lines, lines, &function.text, function.name, dump->is_from_v8);
	dump->next_lines.count = 0;
	dump->next_details = alloc_one(struct jit_details);
	add_function(dump, &function);
}

static void take_move(struct jit_dump *dump, struct bytes *record, uint64_t time_ns)
{
	struct jit_function function;
	uint64_t from, to;
	uint32_t number;

	bytes_take(record, 16);
	from = bytes_u64(record);
	to = bytes_u64(record);
	number = map_get(&dump->by_start, from);
	if (record->overrun || !number)
		return;
	map_remove(&dump->by_start, from);
	function = *dump->functions.items[number - 1];
	function.moved_from = dump->functions.items[number - 1];
	function.time_ns = time_ns;
	function.text.address = to;
	add_function(dump, &function);
}

static void take_lines(struct jit_dump *dump, const struct bytes *record)
{
	dump->next_lines.count = 0;
	vec_append(&dump->next_lines, record->at, bytes_left(record));
}

/* The data is an .eh_frame, and then an .eh_frame_hdr, which is only an index. */
static void take_unwinding(struct jit_dump *dump, struct bytes *record)
{
	byte_vec *eh_frame = &dump->next_details->eh_frame;
	uint64_t size = bytes_u64(record), index_size = bytes_u64(record);
	const uint8_t *data;

	bytes_u64(record); /* how much of it is in the process's memory */
	data = bytes_take(record, size);
	eh_frame->count = 0;
	if (data && index_size < size)
		vec_append(eh_frame, data, size - index_size);
}

/* Each returns false if the bytes do not yet hold all of it, or are at fault. */
static bool take_header(struct jit_dump *dump, struct bytes *bytes)
{
	uint32_t magic, version, size;

	if (bytes_left(bytes) < HEADER_SIZE)
		return false;
	bytes->big_endian = false;
	magic = bytes_u32(bytes);
	bytes->big_endian = dump->is_big_endian = magic != MAGIC;
	version = bytes_u32(bytes);
	size = bytes_u32(bytes);
	dump->machine = bytes_u32(bytes);
	dump->is_from_v8 = bytes_u32(bytes) == V8_PADDING;
	bytes_take(bytes, 12); /* the pid, and a time that writers take from any clock */
	dump->has_processor_times = bytes_u64(bytes) & FLAG_PROCESSOR_TIME;
	if (magic != MAGIC && magic != __builtin_bswap32(MAGIC))
		dump->problem = "is not a jitdump";
	else if (version != 1 && version != 2)
		dump->problem = "is of an unknown version";
	else if (size < HEADER_SIZE || size > MAX_RECORD_SIZE)
		dump->problem = "has a damaged header";
	return dump->has_header = !dump->problem && bytes_take(bytes, size - HEADER_SIZE);
}

static bool take_record(struct jit_dump *dump, struct bytes *bytes)
{
	uint32_t type = bytes_u32(bytes), size = bytes_u32(bytes);
	uint64_t time_ns = bytes_u64(bytes);
	struct bytes record;

	if (bytes->overrun)
		return false;
	if (size < RECORD_HEADER_SIZE || size > MAX_RECORD_SIZE) {
		dump->problem = "has a record of an impossible size, or past the limit of 64 MB";
		return false;
	}
	record = bytes_split(bytes, size - RECORD_HEADER_SIZE);
	if (record.overrun)
		return false;
	if (type == RECORD_LOAD)
		take_load(dump, &record, time_ns);
	else if (type == RECORD_MOVE)
		take_move(dump, &record, time_ns);
	else if (type == RECORD_LINES)
		take_lines(dump, &record);
	else if (type == RECORD_UNWINDING)
		take_unwinding(dump, &record);
	if (record.overrun)
		dump->problem = "has a damaged record";
	return !record.overrun;
}

void jit_dump_feed(struct jit_dump *dump, const uint8_t *data, size_t size)
{
	byte_vec *unparsed = &dump->unparsed;
	struct bytes bytes;
	size_t left;

	if (dump->problem || !size)
		return;
	vec_append(unparsed, data, size);
	bytes = bytes_over(unparsed->items, unparsed->count);
	bytes.big_endian = dump->is_big_endian;
	do
		left = bytes_left(&bytes);
	while (dump->has_header ? take_record(dump, &bytes) : take_header(dump, &bytes));
	if (left < unparsed->count)
		memmove(unparsed->items, unparsed->items + unparsed->count - left, left);
	unparsed->count = left;
}

const char *jit_dump_problem(const struct jit_dump *dump)
{
	return dump->problem;
}

bool jit_dump_is_cut(const struct jit_dump *dump)
{
	return dump->unparsed.count && !dump->problem;
}

bool jit_dump_is_monotonic(const struct jit_dump *dump)
{
	return !dump->has_processor_times;
}

uint64_t jit_dump_last_time(const struct jit_dump *dump)
{
	return dump->functions.count ? (*vec_last(&dump->functions))->time_ns : 0;
}

const struct jit_function *jit_dump_find_at(struct jit_dump *dump, uint64_t address,
					    uint64_t time_ns)
{
	while (dump->present_count < dump->functions.count &&
	       dump->functions.items[dump->present_count]->time_ns <= time_ns) {
		const struct jit_function *next = dump->functions.items[dump->present_count++];
		const struct jit_function *old = next->moved_from;

		if (old && find_in(dump, &dump->present, old->text.address) == old)
			mark(&dump->present, ranges_set, &old->text, 0);
		mark(&dump->present, ranges_set, &next->text, dump->present_count);
	}
	return find_in(dump, &dump->present, address);
}

const struct jit_function *jit_dump_find(const struct jit_dump *dump, uint64_t address)
{
	return find_in(dump, &dump->ever, address);
}

bool jit_dump_overlaps(const struct jit_dump *dump, uint64_t start, uint64_t end)
{
	return ranges_overlap(&dump->ever, start, end);
}

void jit_dump_forget(struct jit_dump *dump, const struct jit_function *function)
{
	mark(&dump->present, ranges_set, &function->text, 0);
	mark(&dump->ever, ranges_merge, &function->text, 0);
}

uint32_t jit_function_line(const struct jit_function *function, uint64_t address, const char **file)
{
	return jit_lines_find(&function->details->lines, address - function->text.address, file);
}

bool jit_function_row(const struct jit_function *function, uint64_t address, struct cfi_row *row)
{
	struct jit_details *details = function->details;

	if (!details->eh_frame.count)
		return false;
	/* Writers count on the table to follow the code, at the next multiple of 8. */
	if (!details->cfi)
		details->cfi = bare_cfi_new(details->eh_frame.items, details->eh_frame.count,
					    CFI_ORIGIN + roundup(function->text.size, 8),
					    details->machine);
	return bare_cfi_find_row(details->cfi, CFI_ORIGIN + address - function->text.address, row);
}
