// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/folded.h"

#include "elf/symbols/demangle.h"
#include "util/alloc.h"
#include "util/scope.h"
#include "util/sorted.h"

#define OPENING " [or "
#define NAMES_SHOWN 3

char *folded_join(const text_vec *names)
{
	byte_vec text = { 0 };

	vec_for_each(name, names) {
		auto_free char *part =
			alloc_printf(name == names->items ? "%s" : OPENING "%s]", *name);

		vec_append(&text, part, strlen(part));
	}
	vec_push(&text, '\0');
	return (char *)text.items;
}

bool folded_is_name(const char *name)
{
	return strstr(name, OPENING) && name[strlen(name) - 1] == ']';
}

/* Add each part of @name, as the symbol table has it. */
static void split(const char *name, struct strings *out)
{
	for (const char *at = name, *end; at; at = *end ? end + strlen(OPENING) : NULL) {
		end = strstr(at, OPENING) ?: at + strlen(at);
		strings_intern_bytes(out, at, end - at - (at != name && end[-1] == ']'));
	}
}

void folded_split(const char *name, struct strings *out)
{
	scoped(strings_fini) struct strings parts = { 0 };

	split(name, &parts);
	vec_for_each(part, &parts.texts) {
		auto_free char *readable = demangle(*part);

		strings_intern(out, readable ?: *part);
	}
}

bool folded_has_symbol(const char *name, const char *symbol)
{
	scoped(strings_fini) struct strings parts = { 0 };

	if (folded_is_name(name))
		split(name, &parts);
	return vec_any(part, &parts.texts, !strcmp(*part, symbol));
}

void folded_sort(const struct strings *names, text_vec *out)
{
	vec_for_each(name, &names->texts)
		vec_push(out, *name);
	vec_sort(out, compare_texts);
}

char *folded_label(const struct strings *names)
{
	auto_vec text_vec sorted = { 0 };
	auto_free char *rest = NULL;

	folded_sort(names, &sorted);
	if (sorted.count > NAMES_SHOWN) {
		rest = alloc_printf("%zu more", sorted.count - (NAMES_SHOWN - 1));
		sorted.items[NAMES_SHOWN - 1] = rest;
		sorted.count = NAMES_SHOWN;
	}
	return folded_join(&sorted);
}

char *folded_demangle(const char *name)
{
	scoped(strings_fini) struct strings names = { 0 };

	if (!folded_is_name(name))
		return demangle(name);
	folded_split(name, &names);
	return names.texts.count ? folded_label(&names) : NULL;
}
