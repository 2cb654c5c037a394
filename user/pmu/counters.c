// SPDX-License-Identifier: GPL-2.0-or-later
/* The syntax of event lists. */
#include "pmu/counters.h"

#include "pmu/pfm_spelling.h"
#include "pmu/tracepoints.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"

/* perf's S (read at samples), D (pin) and W (weak group) need no effect here. */
#define MODIFIERS "ukhGHpPSDW"
#define IMPLIED_MODIFIERS "SDW"

static bool is_modifiers(const char *text)
{
	return text[0] && !text[strspn(text, MODIFIERS)];
}

static int apply_modifiers(const char *modifiers, struct counter_spec *spec, struct error *err)
{
	if (strpbrk(modifiers, "pP"))
		return counter_refuse(spec, "a precise event, whose samples arrive too late",
				      "record", err);
	if (strpbrk(modifiers, "ukh")) {
		spec->flags |= strchr(modifiers, 'u') ? 0 : COUNTER_EXCLUDE_USER;
		spec->flags |= strchr(modifiers, 'k') ? 0 : COUNTER_EXCLUDE_KERNEL;
		spec->flags |= strchr(modifiers, 'h') ? 0 : COUNTER_EXCLUDE_HV;
	}
	if (strpbrk(modifiers, "GH")) {
		spec->flags |= strchr(modifiers, 'G') ? 0 : COUNTER_EXCLUDE_GUEST;
		spec->flags |= strchr(modifiers, 'H') ? 0 : COUNTER_EXCLUDE_HOST;
	}
	return 0;
}

/* Apply @term if it is one of perf's own. Returns 1 if so, and 0 if it is for the PMU. */
static int apply_term(const char *term, struct counter_spec *spec, struct error *err)
{
	bool frequency = !strncmp(term, "freq=", strlen("freq="));
	const char *value = strchrnul(term, '=') + 1;

	if (!strncmp(term, "name=", strlen("name=")) && value[0]) {
		free(spec->name);
		spec->name = alloc_string(value);
		return 1;
	}
	if (!frequency && strncmp(term, "period=", strlen("period=")) != 0)
		return !term[0];
	if (!parse_u64(value, &spec->period) || !spec->period)
		return fail(err, EINVAL, "event '%s': '%s' needs a whole number above 0",
			    spec->name, term);
	spec->flags &= ~COUNTER_FREQUENCY;
	spec->flags |= frequency ? COUNTER_FREQUENCY : 0;
	return 1;
}

/* Apply perf's own terms, and leave only the PMU's in @terms. */
static int take_terms(char *terms, struct counter_spec *spec, struct error *err)
{
	auto_free char *copy = alloc_string(terms);
	char *rest = copy, *end = terms;

	*end = '\0';
	for (char *term; (term = strsep(&rest, ","));) {
		int taken = apply_term(term, spec, err);

		if (taken < 0)
			return taken;
		if (!taken)
			end = stpcpy(end == terms ? end : stpcpy(end, ","), term);
	}
	return 0;
}

/* Cut every ":MODIFIERS" off the end of @text, and add them to @modifiers. */
static void cut_modifiers(char *text, char *modifiers)
{
	for (char *colon; (colon = strrchr(text, ':')) && is_modifiers(colon + 1);) {
		if (pfm_spelling_ends_in_mask(text))
			return;
		stpcpy(modifiers + strlen(modifiers), colon + 1);
		*colon = '\0';
	}
}

/* NAME[:MODIFIERS][/TERMS/[[:]MODIFIERS]] */
static int parse_event(const struct pmus *pmus, struct counter_spec *spec, struct error *err)
{
	auto_free char *copy = alloc_string(spec->name);
	auto_free char *modifiers = alloc_zeroed(strlen(copy) + 1, 1);
	char *rest = copy;
	char *name = strsep(&rest, "/");
	char *terms = strsep(&rest, "/");

	if (terms && !rest)
		return fail(err, EINVAL, "event '%s' lacks its closing '/'", spec->name);
	cut_modifiers(name, modifiers);
	if (terms) {
		cut_modifiers(rest, modifiers);
		if (rest[0] && !is_modifiers(rest))
			return fail(err, EINVAL, "event '%s' has an unknown modifier: use u or k",
				    spec->name);
		stpcpy(modifiers + strlen(modifiers), rest);
		if (take_terms(terms, spec, err) < 0)
			return error_result(err);
	}
	if (apply_modifiers(modifiers, spec, err) < 0)
		return error_result(err);
	if (counter_resolve(pmus, name, terms ?: "", spec, err) < 0)
		return error_result(err);
	if (counter_is_tracepoint(spec) && spec->flags & COUNTER_EXCLUDE_KERNEL)
		return fail(err, EINVAL,
			    "'%s' is a tracepoint, so it is in the kernel: leave out :u",
			    spec->name);
	return 0;
}

/* The length of the event at @text: a comma between slashes does not end it. */
static size_t event_length(const char *text)
{
	bool in_terms = false;
	size_t length = 0;

	for (; text[length] && (in_terms || text[length] != ','); length++)
		in_terms ^= text[length] == '/';
	return length;
}

/* It takes @name. */
static int add_named(const struct pmus *pmus, char *name, counter_specs *specs, struct error *err)
{
	struct counter_spec spec = { .name = name };
	int result = parse_event(pmus, &spec, err);

	if (result == 0 && vec_any(known, specs, !strcmp(known->name, spec.name)))
		result = fail(err, EINVAL, "event '%s' is given twice", spec.name);
	if (result < 0) {
		free(spec.name);
		free(spec.meter);
	} else {
		vec_push(specs, spec);
	}
	return result;
}

/* A pattern of tracepoints stands for each that it matches, with the same terms and modifiers. */
static int add_matches(const struct pmus *pmus, const char *text, counter_specs *specs,
		       struct error *err)
{
	size_t subsystem = strcspn(text, ":/");
	size_t length =
		text[subsystem] == ':' ? subsystem + 1 + strcspn(text + subsystem + 1, ":/") : 0;
	auto_free char *pattern = alloc_printf("%.*s", (int)length, text);
	scoped(tracepoint_names_fini) tracepoint_names names = { 0 };

	if (!strpbrk(pattern, "*?[") || !tracepoint_is_name(pattern))
		return add_named(pmus, alloc_string(text), specs, err);
	if (tracepoints_match(pattern, &names, err) < 0)
		return error_result(err);
	vec_for_each(name, &names) {
		if (add_named(pmus, alloc_printf("%s%s", *name, text + length), specs, err) < 0)
			return error_result(err);
	}
	return 0;
}

/* Add the event at *@at, with the modifiers of its @group, and step over it. */
static int add_event(const struct pmus *pmus, const char **at, const char *group,
		     counter_specs *specs, struct error *err)
{
	const char *text = *at + strspn(*at, " ");
	size_t length = event_length(text);
	auto_free char *name = NULL;

	*at = text + length;
	while (length && text[length - 1] == ' ')
		length--;
	if (!length)
		return fail(err, EINVAL, "the event list has an empty name: see 'pmccollect list'");
	name = alloc_printf("%.*s%s%s", (int)length, text, group[0] ? ":" : "", group);
	return add_matches(pmus, name, specs, err);
}

/* Add the events of the "{a,b}:MODIFIERS" at *@at, and step over it. */
static int add_group(const struct pmus *pmus, const char **at, counter_specs *specs,
		     struct error *err)
{
	const char *close = strchr(*at, '}');
	auto_free char *members = NULL;
	auto_free char *modifiers = NULL;
	const char *member;
	size_t kept = 0;

	if (!close)
		return fail(err, EINVAL, "the event list '%s' lacks its closing '}'", *at);
	member = members = alloc_printf("%.*s", (int)(close - *at - 1), *at + 1);
	modifiers = alloc_zeroed(strlen(close), 1);
	for (*at = close + 1; **at && **at != ','; ++*at) {
		if (**at != ':' && !strchr(IMPLIED_MODIFIERS, **at))
			modifiers[kept++] = **at;
	}
	do {
		if (add_event(pmus, &member, modifiers, specs, err) < 0)
			return error_result(err);
	} while (*member++);
	return 0;
}

int counters_parse(const struct pmus *pmus, const char *list, counter_specs *specs,
		   struct error *err)
{
	do {
		list += strspn(list, " ");
		if (list[0] == '{' ? add_group(pmus, &list, specs, err) < 0 :
				     add_event(pmus, &list, "", specs, err) < 0)
			return error_result(err);
	} while (*list++);
	return 0;
}

void counters_fini(counter_specs *specs)
{
	vec_for_each(spec, specs) {
		free(spec->name);
		free(spec->meter);
	}
	vec_fini(specs);
}
