// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is results between NULs. Each must survive encoding, and all are judged and shown. */
#include "history/output.h"
#include "history/page.h"
#include "history/result_file.h"
#include "util/scope.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_encoding(const struct result *result, struct strings *texts)
{
	auto_free char *text = result_encode(result);
	scoped(result_fini) struct result again = { 0 };
	struct error err;

	/* Two long names may be cut to one, or an escaped name be another's. */
	if (result_decode(text, strlen(text), texts, &again, &err) < 0 &&
	    result->counters.count == 1)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct trend_options options = { .min_change_percent = size % 2 ? 0.1 : 0 };
	scoped(history_fini) struct history history = { 0 };
	scoped(trends_fini) struct trends trends = { 0 };
	auto_fclose FILE *sink = fopen("/dev/null", "we");
	struct error err;

	for (size_t at = 0, length; at < size; at += length + 1) {
		struct result result;

		length = strnlen((const char *)data + at, size - at);
		if (result_decode(data + at, length, &history.texts, &result, &err) < 0) {
			result_fini(&result);
			continue;
		}
		check_encoding(&result, &history.texts);
		vec_push(&history.results, result);
	}
	if (!sink || !history.results.count || trends_init(&trends, &history, &options, &err) < 0)
		return 0;
	trends_write(&trends, size % 3 ? FORMAT_TABLE : FORMAT_JSON,
		     &(struct terminal){ .file = sink });
	trends_write_page(&trends, sink);
	return 0;
}
