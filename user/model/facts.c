// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/facts.h"

#include "util/alloc.h"
#include "util/scope.h"

#define MAX_FACTS 1024

static const char *keep(struct facts *facts, const char *text)
{
	return strings_text(&facts->texts, strings_intern(&facts->texts, text));
}

void facts_set(struct facts *facts, const char *key, const char *format, ...)
{
	auto_free char *value = NULL;
	struct fact fact;
	va_list args;

	va_start(args, format);
	value = alloc_vprintf(format, args);
	va_end(args);
	fact = (struct fact){ keep(facts, key), keep(facts, value) };
	vec_for_each(known, &facts->all) {
		if (known->key == fact.key) {
			*known = fact;
			return;
		}
	}
	if (facts->all.count < MAX_FACTS)
		vec_push(&facts->all, fact);
}

const char *facts_get(const struct facts *facts, const char *key)
{
	vec_for_each(fact, &facts->all) {
		if (!strcmp(fact->key, key))
			return fact->value;
	}
	return NULL;
}

void facts_fini(struct facts *facts)
{
	vec_fini(&facts->all);
	strings_fini(&facts->texts);
}

const char *facts_subject(const struct facts *facts)
{
	return facts_get(facts, FACT_TARGET) ?: facts_get(facts, FACT_COMMAND);
}

time_t facts_date(const struct facts *facts)
{
	const char *date = facts_get(facts, FACT_DATE);
	struct tm parts = { 0 };

	return date && strptime(date, "%FT%TZ", &parts) ? timegm(&parts) : 0;
}
