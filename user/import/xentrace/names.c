// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/xentrace/names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static void append(char out[XEN_TEXT_SIZE], const char *format, ...) printf_like(2, 3);

static void append(char out[XEN_TEXT_SIZE], const char *format, ...)
{
	size_t length = strlen(out);
	va_list args;

	va_start(args, format);
	vsnprintf(out + length, XEN_TEXT_SIZE - length, format, args);
	va_end(args);
}

static uint32_t words_of(char type)
{
	return type == 'X' || type == 'p' ? 2 : 1;
}

static const char *next_argument(const char *argument)
{
	argument += strcspn(argument, " ");
	return argument + (*argument == ' ');
}

/* Layouts differ between versions of Xen: a record of another length is not the one described. */
static bool fits(const struct xen_record *record, const char *arguments)
{
	uint32_t count = 0;

	for (; *arguments; arguments = next_argument(arguments))
		count += words_of(*arguments);
	return count == record->word_count;
}

static void append_value(char out[XEN_TEXT_SIZE], char type, const uint32_t *words)
{
	switch (type) {
	case 'u':
		append(out, "%u", words[0]);
		break;
	case 'd':
		append(out, "%d", (int32_t)words[0]);
		break;
	case 'v':
		append(out, "d%uv%u", words[0] >> 16, words[0] & 0xffff);
		break;
	case 'r':
		append(out, "d%uv%u", words[0] & 0xffff, words[0] >> 16);
		break;
	case 'p':
		append(out, "d%uv%u", words[0], words[1]);
		break;
	case 'X':
		append(out, "0x%" PRIx64, pair_key(words[1], words[0]));
		break;
	default:
		append(out, "0x%x", words[0]);
	}
}

void xen_describe(const struct xen_record *record, const struct xen_event_type *type,
		  char out[XEN_TEXT_SIZE])
{
	static const char *const states[] = { "running", "runnable", "blocked", "offline" };
	const char *argument = type ? type->arguments : NULL;
	const uint32_t *word = record->words;

	*out = '\0';
	if (!type)
		append(out, "code=0x%x", record->code);
	if (argument && fits(record, argument)) {
		for (; *argument; argument = next_argument(argument)) {
			append(out, "%s%.*s=", *out ? " " : "", (int)strcspn(argument + 2, " "),
			       argument + 2);
			append_value(out, *argument, word);
			word += words_of(*argument);
		}
	}
	while (word < record->words + record->word_count && record->code != XEN_WRAP_BUFFER)
		append(out, "%s0x%x", *out ? " " : "", *word++);
	if (xen_is_runstate_change(record->code))
		append(out, " %s->%s", states[xen_old_state(record->code)],
		       states[xen_new_state(record->code)]);
}
