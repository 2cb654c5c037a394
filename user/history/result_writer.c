// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/result_file.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

#include "output/text.h"
#include "util/alloc.h"
#include "util/scope.h"

/* In bytes of the file. With these, all but the functions fit in it at their longest. */
#define LONGEST_COUNTER 80
#define LONGEST_SETTING 120
#define LONGEST_NOTE 300
#define LONGEST_FUNCTION 240
#define REST_BYTES_A_COUNTER sizeof(" c47=\"1.234567890e+100\"")
#define END_BYTES sizeof("<rest/>\n</pmccollect-result>\n")

/* A text that is cut ends in its hash, so that it still differs from those that begin like it. */
static void write_text(FILE *out, const char *key, const char *text, size_t room)
{
	auto_free char *kept = text ? alloc_string(text) : NULL;
	long start;

	if (!text)
		return;
	fprintf(out, " %s=\"", key);
	start = ftell(out);
	for (size_t end = MIN(strlen(text), room);; end = end * 3 / 4) {
		while (end && (kept[end] & 0xc0) == 0x80)
			end--;
		kept[end] = '\0';
		text_write_xml(out, kept, SIZE_MAX);
		if ((size_t)(ftell(out) - start) <= room)
			break;
		fseek(out, start, SEEK_SET);
	}
	if (strcmp(kept, text) != 0)
		fprintf(out, "..%08x", XXH32(text, strlen(text), 0));
	putc('"', out);
}

static void write_flag(FILE *out, const char *key, bool value)
{
	if (value)
		fprintf(out, " %s=\"1\"", key);
}

static void write_head(FILE *out, const struct result *result)
{
	fprintf(out, "<pmccollect-result version=\"%d\"", RESULT_VERSION);
	write_text(out, "benchmark", result->benchmark, SIZE_MAX);
	write_text(out, "label", result->label, SIZE_MAX);
	fprintf(out, " added_ns=\"%" PRIu64 "\"", result->added_ns);
	if (result->date_ns)
		fprintf(out, " date_ns=\"%" PRIu64 "\"", result->date_ns);
	fprintf(out, " runs=\"%" PRIu64 "\"", result->runs);
	write_flag(out, "per_operation", result->per_operation);
	write_text(out, "cpu", result->settings[SETTING_CPU], LONGEST_SETTING);
	write_text(out, "kernel", result->settings[SETTING_KERNEL], LONGEST_SETTING);
	write_text(out, "method", result->settings[SETTING_METHOD], LONGEST_SETTING);
	fputs(">\n", out);
	for (size_t i = 0; i < MIN(result->notes.count, RESULT_MAX_NOTES); i++) {
		fputs("<note", out);
		write_text(out, "text", result->notes.items[i], LONGEST_NOTE);
		fputs("/>\n", out);
	}
	vec_for_each(counter, &result->counters) {
		fputs("<counter", out);
		write_text(out, "name", counter->name, LONGEST_COUNTER);
		fprintf(out, " mean=\"%.15g\" error=\"%.4g\" resolution=\"%.4g\" sample=\"%.4g\"",
			counter->mean, counter->error, counter->resolution, counter->sample);
		write_flag(out, "nanoseconds", counter->nanoseconds);
		write_flag(out, "exact", counter->is_exact);
		write_flag(out, "estimated", counter->is_estimated);
		fputs("/>\n", out);
	}
}

/* Write the function whose shares start at @first, and return where the next one's do. */
static size_t write_function(FILE *out, const struct result *result, size_t first)
{
	const struct result_share *shares = result->shares.items;
	size_t at = first;

	fputs("<function", out);
	write_text(out, "name", shares[first].function, LONGEST_FUNCTION);
	do {
		fprintf(out, " c%u=\"%.10g\"", shares[at].counter, shares[at].value);
	} while (++at < result->shares.count && shares[at].function == shares[first].function &&
		 shares[at].counter > shares[at - 1].counter);
	fputs("/>\n", out);
	return at;
}

static void write_rest(FILE *out, const struct result *result, size_t first)
{
	double largest[RESULT_MAX_COUNTERS] = { 0 };

	for (size_t at = first; at < result->shares.count; at++) {
		const struct result_share *share = &result->shares.items[at];

		largest[share->counter] = fmax(largest[share->counter], share->value);
	}
	fputs("<rest", out);
	for (size_t i = 0; i < result->counters.count; i++) {
		if (largest[i])
			fprintf(out, " c%zu=\"%.10g\"", i, largest[i]);
	}
	fputs("/>\n", out);
}

char *result_encode(const struct result *result)
{
	size_t room = RESULT_MAX_BYTES - END_BYTES - REST_BYTES_A_COUNTER * result->counters.count;
	size_t size, written = 0;
	char *text;
	FILE *out = alloc_stream(&text, &size);

	write_head(out, result);
	while (written < result->shares.count) {
		long start = ftell(out);
		size_t next = write_function(out, result, written);

		if ((size_t)ftell(out) > room) {
			fseek(out, start, SEEK_SET);
			break;
		}
		written = next;
	}
	write_rest(out, result, written);
	fputs("</pmccollect-result>\n", out);
	if (fclose(out))
		memory_exhausted();
	text[size] = '\0';
	return text;
}
