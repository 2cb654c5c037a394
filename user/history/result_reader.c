// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/result_file.h"

#if HAVE_EXPAT
#include <expat.h>
#include <inttypes.h>

#include "import/xctrace/tables.h"
#include "util/alloc.h"
#include "util/parse.h"

#define LARGEST_AMOUNT 1e30
#define SMALLEST_RESOLUTION 1e-30
#define REMEDY "; restore the file, or delete it"

struct result_parser {
	XML_Parser expat;
	struct strings *texts;
	struct result *result;
	const char **attributes; /* of the element that is being read */
	unsigned int depth;
	bool failed;
	struct error *err;
};

static void refuse(struct result_parser *parser, const char *key)
{
	if (!parser->failed)
		error_set(parser->err, EBADMSG, "'%s' is missing, repeated or impossible" REMEDY,
			  key);
	parser->failed = true;
}

static const char *read_text(struct result_parser *parser, const char *key, bool required)
{
	const char *text = xc_attribute(parser->attributes, key);

	if (required && (!text || !*text))
		refuse(parser, key);
	return result_text(parser->texts, text);
}

static uint64_t read_whole(struct result_parser *parser, const char *key, bool required)
{
	const char *text = xc_attribute(parser->attributes, key);
	uint64_t value = 0;

	if (text ? !parse_u64(text, &value) || value > INT64_MAX : required)
		refuse(parser, key);
	return value;
}

static double read_amount(struct result_parser *parser, const char *key, bool required)
{
	const char *text = xc_attribute(parser->attributes, key);
	double value = 0;

	if (text ? !parse_real(text, &value) || value < 0 || value > LARGEST_AMOUNT : required)
		refuse(parser, key);
	return value;
}

static void read_head(struct result_parser *parser, const char *element)
{
	struct result *result = parser->result;
	uint64_t version;

	if (strcmp(element, "pmccollect-result") != 0) {
		error_set(parser->err, EBADMSG, "it is not a result; move it out of the folder");
		parser->failed = true;
		return;
	}
	version = read_whole(parser, "version", true);
	if (!parser->failed && version != RESULT_VERSION) {
		error_set(parser->err, EBADMSG,
			  "it has version %" PRIu64
			  " of the format; read it with a newer pmccollect",
			  version);
		parser->failed = true;
	}
	result->benchmark = read_text(parser, "benchmark", true);
	result->label = read_text(parser, "label", true);
	result->added_ns = read_whole(parser, "added_ns", true);
	result->date_ns = read_whole(parser, "date_ns", false);
	result->runs = read_whole(parser, "runs", true);
	result->per_operation = read_whole(parser, "per_operation", false);
	result->settings[SETTING_CPU] = read_text(parser, "cpu", false);
	result->settings[SETTING_KERNEL] = read_text(parser, "kernel", false);
	result->settings[SETTING_METHOD] = read_text(parser, "method", false);
}

static void read_counter(struct result_parser *parser)
{
	struct result *result = parser->result;
	struct result_counter counter = {
		.name = read_text(parser, "name", true),
		.mean = read_amount(parser, "mean", true),
		.error = read_amount(parser, "error", false),
		.resolution = read_amount(parser, "resolution", true),
		.sample = read_amount(parser, "sample", false),
		.nanoseconds = read_whole(parser, "nanoseconds", false),
		.is_exact = read_whole(parser, "exact", false),
		.is_estimated = read_whole(parser, "estimated", false),
	};

	if (counter.resolution < SMALLEST_RESOLUTION)
		refuse(parser, "resolution");
	if (result->counters.count == RESULT_MAX_COUNTERS ||
	    vec_any(other, &result->counters, other->name == counter.name))
		refuse(parser, "counter");
	else
		vec_push(&result->counters, counter);
}

/* The attributes c0, c1 and so on, of a function; or of the rest, if @function is NULL. */
static void read_shares(struct result_parser *parser, const char *function)
{
	struct result *result = parser->result;

	for (const char **key = parser->attributes; *key; key += 2) {
		uint64_t counter;
		double value;

		if (**key != 'c' || !parse_u64(*key + 1, &counter))
			continue;
		value = read_amount(parser, *key, true);
		if (counter >= result->counters.count)
			refuse(parser, *key);
		else if (function)
			vec_push(&result->shares,
				 (struct result_share){ function, counter, value });
		else
			result->counters.items[counter].rest = value;
	}
}

/* What is unknown is skipped, so that a later release can add to this version. */
static void on_start(void *argument, const char *element, const char **attributes)
{
	struct result_parser *parser = argument;

	parser->attributes = attributes;
	if (++parser->depth == 1)
		read_head(parser, element);
	else if (parser->depth > 2)
		return;
	else if (!strcmp(element, "note"))
		vec_push(&parser->result->notes, read_text(parser, "text", true));
	else if (!strcmp(element, "counter"))
		read_counter(parser);
	else if (!strcmp(element, "function"))
		read_shares(parser, read_text(parser, "name", true));
	else if (!strcmp(element, "rest"))
		read_shares(parser, NULL);
	if (parser->failed)
		XML_StopParser(parser->expat, false);
}

static void on_end(void *argument, const char *element maybe_unused)
{
	((struct result_parser *)argument)->depth--;
}

int result_decode(const void *data, size_t size, struct strings *texts, struct result *out,
		  struct error *err)
{
	struct result_parser parser = {
		.expat = XML_ParserCreate(NULL), .texts = texts, .result = out, .err = err
	};

	*out = (struct result){ 0 };
	if (!parser.expat)
		memory_exhausted();
	XML_SetUserData(parser.expat, &parser);
	XML_SetElementHandler(parser.expat, on_start, on_end);
	if (XML_Parse(parser.expat, data, (int)size, true) != XML_STATUS_OK && !parser.failed) {
		error_set(err, EBADMSG, "it is cut short or damaged (%s)" REMEDY,
			  XML_ErrorString(XML_GetErrorCode(parser.expat)));
		parser.failed = true;
	}
	XML_ParserFree(parser.expat);
	if (!out->counters.count)
		refuse(&parser, "counter");
	return parser.failed ? error_result(err) : 0;
}

int result_check_support(struct error *err maybe_unused)
{
	return 0;
}

#else

int result_check_support(struct error *err)
{
	return fail(
		err, ENOTSUP,
		"this build has no expat, which history needs; install libexpat1-dev and build again");
}

int result_decode(const void *data maybe_unused, size_t size maybe_unused,
		  struct strings *texts maybe_unused, struct result *out, struct error *err)
{
	*out = (struct result){ 0 };
	return result_check_support(err);
}

#endif
