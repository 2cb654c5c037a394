// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/jit_lines.h"

#include <limits.h>

#include "util/sorted.h"

/* V8 counts addresses from the ELF header that perf inject would put before the code. */
#define V8_BIAS 64

/* Node 20's V8 writes file names from memory that it has freed, which spoils this much of them. */
#define V8_SPOILT_BYTES 16

struct jit_line {
	uint64_t offset;
	uint32_t number;
	uint32_t file; /* where its name starts in the files */
	size_t position; /* of the lines at one offset, the last one counts */
};

/* Not always ended by a NUL. */
struct file_name {
	const char *text;
	size_t length;
};

void jit_lines_fini(struct jit_lines *lines)
{
	vec_fini(&lines->entries);
	vec_fini(&lines->files);
}

/* A spoilt name has NULs in it, so the name ends at the NUL before the next entry or the padding. */
static struct file_name take_v8_name(struct bytes *record, const struct segment *text, bool is_last)
{
	struct file_name name = { (const char *)record->at, bytes_left(record) };

	if (is_last) {
		while (name.length && !name.text[name.length - 1])
			name.length--;
		bytes_take(record, name.length + 1);
		return name;
	}
	while (!record->overrun) {
		struct bytes next;

		bytes_string(record);
		next = *record;
		if (bytes_u64(&next) - text->address <= text->size + V8_BIAS)
			break;
	}
	name.length = record->overrun ? 0 : (const char *)record->at - name.text - 1;
	return name;
}

/* V8 names a function "KIND:NAME FILE:LINE:COLUMN". Take that file if it fits, or else none. */
static struct file_name mend_v8_name(struct file_name spoilt, const char *function)
{
	const char *column = strrchr(function, ':');
	const char *end = column ? memrchr(function, ':', column - function) : NULL;
	size_t sound = spoilt.length - MIN(spoilt.length, V8_SPOILT_BYTES);

	if (!end || (size_t)(end - function) <= spoilt.length ||
	    *(end - spoilt.length - 1) != ' ' ||
	    memcmp(end - sound, spoilt.text + spoilt.length - sound, sound) != 0)
		return (struct file_name){ "", 0 };
	return (struct file_name){ end - spoilt.length, spoilt.length };
}

/* Where @name is in the files. @last is the previous entry's. */
static uint32_t add_file(struct jit_lines *lines, struct file_name name, uint32_t last)
{
	const char *known = lines->files.items + last;
	uint32_t added = lines->files.count;

	/* The byte 0xff stands for the previous name. */
	if ((name.length == 1 && *name.text == '\xff') ||
	    (!strncmp(known, name.text, name.length) && !known[name.length]))
		return last;
	if (name.length > PATH_MAX)
		return 0;
	vec_append(&lines->files, name.text, name.length);
	vec_push(&lines->files, '\0');
	return added;
}

static int compare_lines(const void *left, const void *right)
{
	const struct jit_line *a = left, *b = right;

	return ORDER(a->offset, b->offset) ?: ORDER(a->position, b->position);
}

void jit_lines_init(struct jit_lines *lines, struct bytes record, const struct segment *text,
		    const char *function, bool is_from_v8)
{
	uint64_t start = bytes_u64(&record), count = bytes_u64(&record);
	struct jit_line line = { 0 };

	*lines = (struct jit_lines){ 0 };
	if (record.overrun || start != text->address)
		return;
	vec_push(&lines->files, '\0');
	for (; line.position < count && !record.overrun; line.position++) {
		struct file_name name;

		line.offset = bytes_u64(&record) - start;
		line.number = bytes_u32(&record);
		bytes_u32(&record); /* the column */
		if (is_from_v8) {
			name = take_v8_name(&record, text, line.position + 1 == count);
		} else {
			name.text = bytes_string(&record);
			name.length = strlen(name.text);
		}
		if (memchr(name.text, '\0', name.length))
			name = mend_v8_name(name, function);
		line.file = add_file(lines, name, line.file);
		vec_push(&lines->entries, line);
	}
	if (record.overrun)
		jit_lines_fini(lines);
	vec_sort(&lines->entries, compare_lines);
	if (is_from_v8 && lines->entries.count && lines->entries.items[0].offset >= V8_BIAS) {
		vec_for_each(entry, &lines->entries)
			entry->offset -= V8_BIAS;
	}
}

uint32_t jit_lines_find(const struct jit_lines *lines, uint64_t offset, const char **file)
{
	const struct jit_line *line = last_starting_by(&lines->entries, offset);

	if (!line)
		return 0;
	*file = lines->files.items + line->file;
	return **file ? line->number : 0;
}
