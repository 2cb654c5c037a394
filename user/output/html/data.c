// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/data.h"

#include <string.h>

#include "output/text.h"
#include "util/alloc.h"
#include "util/scope.h"

#define LONGEST_TEXT 1000
#define MOST_TEXTS 100

static char *shown_text(const char *text)
{
	auto_free char *start = alloc_printf("%.*s", 2 * LONGEST_TEXT, text);
	char *escaped = text_escaped(start);
	size_t end = LONGEST_TEXT - sizeof("..");

	if (strlen(escaped) > LONGEST_TEXT) {
		while ((escaped[end] & 0xc0) == 0x80)
			end--;
		memcpy(escaped + end, "..", sizeof(".."));
	}
	return escaped;
}

void html_text(struct json *json, const char *key, const char *text)
{
	auto_free char *shown = text ? shown_text(text) : NULL;

	json_string(json, key, shown);
}

void html_texts(struct json *json, const char *key, const warning_vec *texts)
{
	json_begin_array(json, key);
	for (size_t i = 0; i < MIN(texts->count, MOST_TEXTS); i++)
		html_text(json, NULL, texts->items[i]);
	if (texts->count > MOST_TEXTS)
		html_text(json, NULL, "there are more warnings than this page holds");
	json_end_array(json);
}

void html_draft_init(struct html_draft *draft)
{
	*draft = (struct html_draft){ 0 };
	draft->json.out = alloc_stream(&draft->text, &draft->size);
	json_begin_object(&draft->json, NULL);
}

void html_draft_fini(struct html_draft *draft)
{
	fclose(draft->json.out);
	free(draft->text);
}

size_t html_draft_size(struct html_draft *draft)
{
	if (fflush(draft->json.out) || ferror(draft->json.out))
		memory_exhausted();
	return draft->size;
}

void html_draft_keep(struct html_draft *draft, struct json *json, const char *key)
{
	json_end_object(&draft->json);
	html_draft_size(draft);
	json_verbatim(json, key, draft->text);
}
