// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/kallsyms.h"

#include "elf/listing.h"
#include "util/alloc.h"
#include "util/scope.h"

#define NAME_BLOCK_SIZE ((size_t)4 * MAX_LISTING_LINE)
#define SMALLEST_PAGE 4096

/* The listing has no sizes. No function is this long, so such a gap is not part of one. */
#define MAX_FUNCTION_SIZE ((uint64_t)1 << 20)

struct reader {
	struct symtab *symtab;
	const char *reference;
	uint64_t reference_address;
	char *free_space;
	size_t space_left;
};

static char *keep_text(struct reader *reader, const struct bytes *text)
{
	size_t size = bytes_left(text) + 1;
	char *copy;

	if (size > reader->space_left) {
		reader->free_space = alloc_resize(NULL, NAME_BLOCK_SIZE, 1);
		reader->space_left = NAME_BLOCK_SIZE;
		vec_push(&reader->symtab->owned, reader->free_space);
	}
	copy = memcpy(reader->free_space, text->at, size - 1);
	copy[size - 1] = '\0';
	reader->free_space += size;
	reader->space_left -= size;
	return copy;
}

static bool is_function(char type, const char *name)
{
	return ((type | 0x20) == 't' || (type | 0x20) == 'w') &&
	       (*name != '_' || (strcmp(name, "_etext") != 0 && strcmp(name, "_einittext") != 0));
}

static void take_line(void *argument, struct bytes line)
{
	struct reader *reader = argument;
	struct symtab_entry entry = { 0 };
	char type, *name, *module;

	if (!listing_hex(&line, &entry.start) || !entry.start || bytes_left(&line) < 3)
		return;
	type = (char)bytes_u8(&line);
	bytes_u8(&line);
	name = keep_text(reader, &line);
	module = strchr(name, '\t');
	if (module) {
		*module = '\0';
		entry.file = module + 1;
	} else if (!reader->reference_address && reader->reference &&
		   !strcmp(name, reader->reference)) {
		reader->reference_address = entry.start;
	}
	if (*name == '$' || *name == '.')
		return;
	/* Anything else stays, without a name, to end the function before it. */
	entry.name = is_function(type, name) ? name : "";
	entry.obscurity = *entry.name ? MIN(strspn(name, "_"), 3) * 2 + (type != 'T') : UINT8_MAX;
	entry.end = entry.start + MIN(MAX_FUNCTION_SIZE, UINT64_MAX - entry.start);
	vec_push(&reader->symtab->entries, entry);
}

static bool same_module(const struct symtab_entry *a, const struct symtab_entry *b)
{
	return a->file && b->file ? !strcmp(a->file, b->file) : a->file == b->file;
}

static void trim(struct symtab *symtab)
{
	struct symtab_entry *entries = symtab->entries.items;
	size_t count = symtab->entries.count;

	for (size_t i = 0; i < count; i++) {
		struct symtab_entry *entry = &entries[i];
		bool is_last = i + 1 == count || entry->end != entry[1].start ||
			       !same_module(entry, entry + 1);

		if (!*entry->name)
			entry->end = entry->start;
		else if (is_last)
			entry->end = MIN(entry->end, (entry->start | (SMALLEST_PAGE - 1)) + 1);
	}
}

uint64_t kallsyms_read(const char *path, const char *reference, struct symtab *out)
{
	struct reader reader = { .symtab = out, .reference = reference };
	struct listing listing = { 0 };
	struct stat status;
	auto_close int fd = open_regular(path, &status);

	symtab_fini(out);
	while (fd >= 0 && listing_read(&listing, fd, take_line, &reader))
		;
	listing_fini(&listing);
	symtab_sort(out);
	trim(out);
	return reader.reference_address;
}
