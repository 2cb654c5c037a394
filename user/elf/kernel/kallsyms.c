// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/kernel/kallsyms.h"

#include <sys/stat.h>

#include "util/hex.h"
#include "util/sorted.h"
#include "util/file.h"

#define MAX_LISTING_SIZE ((size_t)256 << 20)
#define SHORT_LINE_SIZE 36 /* below the mean */
#define SMALLEST_PAGE 4096
#define MAX_ALIASES 256

/* The listing has no sizes. No function is this long, so such a gap is not part of one. */
#define MAX_FUNCTION_SIZE ((uint64_t)1 << 20)

/* Split off what comes before @separator, or everything. */
static in_line struct bytes take_until(struct bytes *text, uint8_t separator)
{
	const uint8_t *found =
		bytes_left(text) ? memchr(text->at, separator, bytes_left(text)) : NULL;
	struct bytes part = bytes_split(text, (found ? found : text->end) - text->at);

	bytes_take(text, found != NULL);
	return part;
}

void kallsyms_read(const char *path, struct kallsyms *out)
{
	struct stat status;
	bool sorted = true;
	uint64_t last = 0;

	kallsyms_fini(out);
	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    file_read_all(path, MAX_LISTING_SIZE, &out->text) < 0)
		return;
	vec_reserve(&out->lines, out->text.count / SHORT_LINE_SIZE);
	for (struct bytes text = bytes_over(out->text.items, out->text.count); bytes_left(&text);) {
		struct bytes line = take_until(&text, '\n');
		uint64_t address;

		/* Skip Arm's mapping symbols ($x) and assemblers' labels (.L1). */
		if (!take_hex_field(&line, &address) || !address || bytes_left(&line) < 3 ||
		    line.at[2] == '$' || line.at[2] == '.')
			continue;
		vec_push(&out->lines, (struct kallsyms_line){ address, line.at });
		sorted &= address >= last;
		last = address;
	}
	if (!sorted)
		vec_sort(&out->lines, compare_starts);
}

void kallsyms_fini(struct kallsyms *kallsyms)
{
	vec_fini(&kallsyms->text);
	vec_fini(&kallsyms->lines);
}

static struct kallsyms_symbol parse_line(const struct kallsyms *kallsyms, size_t index)
{
	const struct kallsyms_line *line = &kallsyms->lines.items[index];
	struct bytes text =
		bytes_over(line->rest, kallsyms->text.items + kallsyms->text.count - line->rest);
	struct kallsyms_symbol symbol = { .address = line->address, .type = (char)bytes_u8(&text) };

	bytes_u8(&text);
	text = take_until(&text, '\n');
	symbol.module = take_until(&text, '\r');
	symbol.name = take_until(&symbol.module, '\t');
	return symbol;
}

/* Ranks aliases: the lowest is shown. UINT_MAX for a symbol that is not a function. */
static unsigned int obscurity(const struct kallsyms_symbol *symbol)
{
	unsigned int underscores = 0;

	if (!symbol->type || !strchr("tTwW", symbol->type) || !bytes_left(&symbol->name) ||
	    bytes_spell(symbol->name, "_etext") || bytes_spell(symbol->name, "_einittext"))
		return UINT_MAX;
	while (underscores < bytes_left(&symbol->name) && symbol->name.at[underscores] == '_')
		underscores++;
	return 2 * underscores + (symbol->type != 'T');
}

/* The last function of a module is known only to reach the end of its page. */
static uint64_t reach_of(const struct kallsyms *kallsyms, const struct kallsyms_symbol *symbol,
			 size_t next_index)
{
	if (next_index < kallsyms->lines.count) {
		struct kallsyms_symbol next = parse_line(kallsyms, next_index);
		size_t length = bytes_left(&symbol->module);

		if (next.address - symbol->address <= MAX_FUNCTION_SIZE &&
		    bytes_left(&next.module) == length &&
		    (!length || !memcmp(next.module.at, symbol->module.at, length)))
			return next.address - symbol->address;
	}
	return SMALLEST_PAGE - symbol->address % SMALLEST_PAGE;
}

bool kallsyms_find(const struct kallsyms *kallsyms, uint64_t address, struct kallsyms_symbol *out)
{
	const struct kallsyms_line *lines = kallsyms->lines.items;
	size_t next = count_starting_by(lines, kallsyms->lines.count, sizeof(*lines), address);
	unsigned int best = UINT_MAX;

	for (size_t i = next;
	     i && next - i < MAX_ALIASES && lines[i - 1].address == lines[next - 1].address; i--) {
		struct kallsyms_symbol alias = parse_line(kallsyms, i - 1);

		if (obscurity(&alias) <= best) {
			best = obscurity(&alias);
			*out = alias;
		}
	}
	return best != UINT_MAX && address - out->address < reach_of(kallsyms, out, next);
}

uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *name)
{
	for (size_t i = 0; i < kallsyms->lines.count; i++) {
		struct kallsyms_symbol symbol = parse_line(kallsyms, i);

		if (bytes_spell(symbol.name, name) && !bytes_left(&symbol.module))
			return symbol.address;
	}
	return 0;
}
