// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/counter_name.h"

#include <stdio.h>
#include <strings.h>

#define MODIFIER_LETTERS "ukhIGHpPSDWeb"
#define COUNTERS_LISTED 16

static unsigned int parse_modes(const char *letters)
{
	unsigned int modes =
		(strchr(letters, 'u') ? MODE_USER : 0) | (strchr(letters, 'k') ? MODE_KERNEL : 0);

	return modes ? modes : MODE_BOTH;
}

/* The length of @name without a final ":MODIFIERS". */
static size_t without_modifiers(const char *name, size_t length)
{
	const char *colon = memrchr(name, ':', length);

	if (colon && colon + 1 + strspn(colon + 1, MODIFIER_LETTERS) >= name + length)
		return colon - name;
	return length;
}

struct counter_name counter_name_parse(const char *name)
{
	const char *open = strchr(name, '/'), *close = strrchr(name, '/'), *event = name;
	bool has_terms = open && close && open != close;
	size_t whole = has_terms ? (size_t)(open - name) : strlen(name);
	size_t length = without_modifiers(name, whole);
	struct counter_name parsed = { 0 };
	char letters[16];

	snprintf(letters, sizeof(letters), "%.*s%s", (int)MIN(whole - length, 7), name + length,
		 has_terms ? close : "");
	parsed.modes = parse_modes(letters);
	if (has_terms && open[1 + strcspn(open + 1, "=,/")] != '=' && open + 1 != close) {
		if (strncmp(name, "cpu/", 4) != 0)
			snprintf(parsed.pmu, sizeof(parsed.pmu), "%.*s", (int)whole, name);
		event = open + 1;
		whole = strcspn(event, ",/");
		length = without_modifiers(event, whole);
		if (length < whole)
			parsed.modes = parse_modes(event + length);
	}
	snprintf(parsed.event, sizeof(parsed.event), "%.*s", (int)length, event);
	return parsed;
}

unsigned int counter_modes(const struct catalog *catalog, size_t counter)
{
	return catalog->counters.items[counter].modes ?:
		       counter_name_parse(catalog_counter_name(catalog, counter)).modes;
}

bool counter_is_tallied(const struct catalog *catalog, size_t counter)
{
	const char *name = catalog_counter_name(catalog, counter);

	return (!strcmp(name, EXECUTED_USER_COUNTER) || !strcmp(name, EXECUTED_KERNEL_COUNTER)) &&
	       catalog_has_readings(catalog) && run_slot(catalog->runs.items, counter) < 0;
}

bool run_has_counter(const struct catalog *catalog, const struct run *run, size_t counter)
{
	return !run->slot_count || run_slot(run, counter) >= 0 ||
	       !strcmp(catalog_counter_name(catalog, counter), OFF_CPU_COUNTER) ||
	       counter_is_tallied(catalog, counter);
}

static const char *usual_spelling(const char *event)
{
	static const char *const spellings[][2] = {
		{ "cpu-cycles", "cycles" },	    { "cpu_cycles", "cycles" },
		{ "inst_retired", "instructions" }, { "branch-instructions", "branches" },
		{ "faults", "page-faults" },	    { "cs", "context-switches" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		if (!strcasecmp(event, spellings[i][0]))
			return spellings[i][1];
	}
	return event;
}

bool counter_name_is(const struct counter_name *name, const char *event)
{
	return !strcasecmp(usual_spelling(name->event), usual_spelling(event));
}

int counter_find(const struct catalog *catalog, const char *typed)
{
	struct counter_name wanted = counter_name_parse(typed);
	int found = catalog_find_counter(catalog, typed);
	bool is_bare = !strcmp(wanted.event, typed);

	if (found >= 0)
		return found;
	found = -ENOENT;
	for (size_t i = 0; i < catalog->counters.count; i++) {
		struct counter_name name = counter_name_parse(catalog_counter_name(catalog, i));

		if (counter_name_is(&name, wanted.event) &&
		    (is_bare || (!strchr(typed, '/') && name.modes == wanted.modes)))
			found = found == -ENOENT ? (int)i : -EINVAL;
	}
	return found;
}

int counter_choose(const struct catalog *catalog, const char *typed, struct error *err)
{
	int found = counter_find(catalog, typed);
	size_t count = catalog->counters.count;

	if (found >= 0)
		return found;
	if (meters_find(&catalog->meters, typed) >= 0)
		return fail(
			err, EINVAL,
			"'%s' is the whole machine's, so it has no split by thread or function; choose another event",
			typed);
	error_set(err, -found, "%s event '%s'; %s", found == -EINVAL ? "ambiguous" : "unknown",
		  typed, count ? "the counters are " : "this input has no counters");
	for (size_t i = 0; i < MIN(count, COUNTERS_LISTED); i++)
		error_set(err, -found, "%s%s%s", err->message, i ? ", " : "",
			  catalog_counter_name(catalog, i));
	if (count > COUNTERS_LISTED)
		error_set(err, -found, "%s and %zu more", err->message, count - COUNTERS_LISTED);
	return error_result(err);
}
