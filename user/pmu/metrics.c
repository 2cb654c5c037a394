// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/metrics.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "model/expression.h"
#include "model/metric_names.h"
#include "pmu/meter_spec.h"
#include "pmu/metric_literals.h"
#include "pmu/topdown.h"
#include "pmu/vendor_tables.h"
#include "util/alloc.h"
#include "util/scope.h"

struct metric_chooser {
	struct chosen_metrics *chosen;
	const struct pmus *pmus;
	counter_specs *specs;
	struct facts *formulas;
	const char *modes; /* "", or the letters after a colon */
	const char *pmu; /* on a hybrid machine, that of the metric in hand; else "" */
	size_t shown;

	/* Every event that a formula names is a counter here, whether or not it can be counted. */
	struct catalog events;
	vendor_metric_vec table;
	bool has_read_table;
	struct error table_error; /* a code of 0 for none */
};

void chosen_metrics_fini(struct chosen_metrics *chosen)
{
	vec_for_each(event, &chosen->events) {
		free(event->name);
		free(event->spec.name);
	}
	vec_fini(&chosen->events);
}

static const vendor_metric_vec *table_of(struct metric_chooser *chooser)
{
	if (!chooser->has_read_table)
		vendor_metrics(vendor_cpu_id(), &chooser->table, &chooser->table_error);
	chooser->has_read_table = true;
	return &chooser->table;
}

/* A hybrid processor has a metric for each type of core. The large cores' is the default. */
static const struct vendor_metric *find_in_table(struct metric_chooser *chooser, const char *name)
{
	const char *pmu = *chooser->pmu ? chooser->pmu : "cpu_core";
	const struct vendor_metric *found = NULL;

	vec_for_each(metric, table_of(chooser)) {
		if (!strcasecmp(metric->name, name) && (!found || !strcmp(metric->pmu, pmu)))
			found = metric;
	}
	return found;
}

/* Add the event that a formula calls @name to @out. */
static int parse_event(const struct metric_chooser *chooser, const char *name, counter_specs *out,
		       struct error *err)
{
	const struct topdown_term *term = topdown_find(vendor_cpu_id(), name);
	const char *colon = *chooser->modes ? ":" : "";
	auto_free char *text = NULL;

	if (term)
		text = alloc_printf("r%" PRIx64 "/name=%s%s%s/%s", term->config, name, colon,
				    chooser->modes, chooser->modes);
	else if (*chooser->pmu && !strpbrk(name, "/:"))
		text = alloc_printf("%s/%s/%s", chooser->pmu, name, chooser->modes);
	else if (strchr(name, ':') || (strchr(name, '/') && strrchr(name, '/')[1]))
		text = alloc_string(name);
	else
		text = alloc_printf("%s%s%s", name, strchr(name, '/') ? "" : colon, chooser->modes);
	return counters_parse(chooser->pmus, text, out, err);
}

/* The argument of @name if that is a call of @function, to be freed; or NULL. */
static char *argument_of(const char *name, const char *function)
{
	size_t length = strlen(function);

	if (strncmp(name, function, length) != 0 || name[length] != '(')
		return NULL;
	return alloc_printf("%.*s", (int)strcspn(name + length + 1, ")"), name + length + 1);
}

/* For a literal or a call. NAN if it is not known. */
static double ask_machine(const struct metric_chooser *chooser, const char *name)
{
	auto_free char *event = argument_of(name, "has_event");
	auto_free char *cpu_id = argument_of(name, "strcmp_cpuid_str");
	auto_free char *counted = argument_of(name, "source_count");
	scoped(counters_fini) counter_specs found = { 0 };
	struct error ignored;

	if (event)
		return parse_event(chooser, event, &found, &ignored) == 0;
	if (counted && parse_event(chooser, counted, &found, &ignored) == 0 && found.items[0].meter)
		return (double)found.items[0].meter->box_count;
	return cpu_id ? vendor_cpu_id_matches(cpu_id, vendor_cpu_id()) : metric_literal(name);
}

static const char *define(void *context, const char *name)
{
	struct metric_chooser *chooser = context;
	const struct topdown_term *term = topdown_find(vendor_cpu_id(), name);
	const char *text = term				  ? term->text :
			   !strcmp(name, "duration_time") ? "wall / 1e9" :
			   !strcmp(name, "tsc")		  ? "msr@tsc@" :
							    NULL;
	bool is_generic = !strcmp(name, "cycles") || !strcmp(name, "instructions");
	const struct vendor_metric *metric = NULL;
	struct error ignored;

	if (strpbrk(name, "#(")) {
		double answer = ask_machine(chooser, name);

		if (!isnan(answer))
			facts_set(chooser->formulas, name, "%.17g", answer);
		return facts_get(chooser->formulas, name);
	}
	if (!term && !text && !is_generic)
		metric = find_in_table(chooser, name);
	if (text || metric) {
		facts_set(chooser->formulas, name, "%s", text ?: metric->expression);
		return facts_get(chooser->formulas, name);
	}
	catalog_counter(&chooser->events, name, &ignored);
	facts_set(&chooser->events.formulas, name, "\"%s\"", name);
	return facts_get(&chooser->events.formulas, name);
}

/* The first of @specs that counts the same, but for the flags in @ignored; or NULL. */
static struct counter_spec *find_same(const counter_specs *specs, const struct counter_spec *wanted,
				      uint32_t ignored)
{
	vec_for_each(spec, specs) {
		bool same = !((spec->flags ^ wanted->flags) & ~(ignored | COUNTER_FREQUENCY));

		for (size_t type = 0; type < MAX_CORE_TYPES; type++)
			same &= encodings_are_equal(&spec->events[type], &wanted->events[type]);
		if (same)
			return spec;
	}
	return NULL;
}

static int need_event(struct metric_chooser *chooser, const char *name, bool is_helper,
		      struct error *err)
{
	scoped(counters_fini) counter_specs parsed = { 0 };
	struct counter_spec spec;

	if (parse_event(chooser, name, &parsed, err) < 0)
		return chooser->table_error.code ?
			       fail(err, ENOENT, "%s", chooser->table_error.message) :
			       error_result(err);
	spec = parsed.items[0];
	if (spec.meter) {
		facts_set(chooser->formulas, name, "\"%s\"", spec.name);
		vec_push(chooser->specs, spec);
		parsed.count = 0;
		return 0;
	}
	spec.is_helper = is_helper;
	spec.name = alloc_string(spec.name);
	vec_push(&chooser->chosen->events, (struct metric_event){ alloc_string(name), spec });
	if (find_same(chooser->specs, &spec, 0))
		return 0;
	spec.name = alloc_string(spec.name);
	vec_push(chooser->specs, spec);
	return 0;
}

static int add_formula(struct metric_chooser *chooser, const char *name, const char *text,
		       const char *unit, struct error *err)
{
	auto_free char *key = alloc_printf(FORMULA_METRIC "%s", name);
	auto_free char *unit_key = alloc_printf(FORMULA_UNIT "%s", name);
	scoped(expression_fini) struct expression expression = { 0 };

	if (++chooser->shown > MAX_SHOWN_FORMULAS)
		return fail(err, E2BIG, "more than %d metrics, which is the limit",
			    MAX_SHOWN_FORMULAS);
	if (expression_init_formula(&expression, &chooser->events, text, define, chooser, err) < 0)
		return error_result(err);
	vec_for_each(counter, &expression.counters) {
		if (need_event(chooser, catalog_counter_name(&chooser->events, *counter), true,
			       err) < 0)
			return error_result(err);
	}
	facts_set(chooser->formulas, key, "%s", text);
	facts_set(chooser->formulas, unit_key, "%s", unit);
	return 0;
}

static int add_topdown(struct metric_chooser *chooser, size_t count, struct error *err)
{
	if (!topdown_find(vendor_cpu_id(), topdown_metrics[0].name))
		return fail(
			err, ENOENT,
			"there are no formulas for this processor (%s), only for Skylake to Granite Rapids but for hybrid ones, Zen 4 and 5, and Neoverse; see 'pmccollect list metric'",
			vendor_cpu_id());
	if (!topdown_find(vendor_cpu_id(), topdown_metrics[count - 1].name))
		return fail(err, ENOENT, "this processor has no second level: use -M topdown");
	for (size_t part = 0; part < count; part++) {
		const char *name = topdown_metrics[part].name;

		if (add_formula(chooser, name, name, "%", err) < 0)
			return error_result(err);
	}
	return 0;
}

/* A ScaleUnit is a factor and then a unit, such as "100%". */
static int add_from_table(struct metric_chooser *chooser, const struct vendor_metric *metric,
			  struct error *err)
{
	char *unit;
	double scale = strtod(metric->scale_unit, &unit);
	auto_free char *text = alloc_printf("%.17g * (%s)", scale ? scale : 1, metric->expression);
	int result;

	chooser->pmu = pmus_are_hybrid(chooser->pmus) ? metric->pmu : "";
	result = add_formula(chooser, metric->name, text, unit + strspn(unit, " "), err);
	chooser->pmu = "";
	return result;
}

static bool is_in_group(const struct vendor_metric *metric, const char *name)
{
	auto_free char *groups = alloc_printf(";%s;", metric->groups);
	auto_free char *wanted = alloc_printf(";%s;", name);

	return strcasestr(groups, wanted);
}

static int add_group(struct metric_chooser *chooser, const char *name, struct error *err)
{
	size_t before = chooser->shown;

	vec_for_each(metric, table_of(chooser)) {
		if (is_in_group(metric, name) && find_in_table(chooser, metric->name) == metric &&
		    add_from_table(chooser, metric, err) < 0)
			return fail_within(err, "%s", metric->name);
	}
	if (chooser->shown > before)
		return 0;
	if (chooser->table_error.code)
		return fail(err, ENOENT, "%s", chooser->table_error.message);
	return fail(err, ENOENT, "there is no such metric: see 'pmccollect list metric'");
}

static int add_named(struct metric_chooser *chooser, const char *name, struct error *err)
{
	const struct vendor_metric *metric;

	if (topdown_group_size(name))
		return add_topdown(chooser, topdown_group_size(name), err);
	/* A report shows these ratios whenever it finds their events. */
	for (const struct builtin_metric *ratio = builtin_metrics;
	     ratio < builtin_metrics + builtin_metric_count; ratio++) {
		if (!strcmp(ratio->name, name))
			return need_event(chooser, ratio->denominator, false, err) ?:
				       need_event(chooser, ratio->numerator, false, err);
	}
	metric = find_in_table(chooser, name);
	return metric ? add_from_table(chooser, metric, err) : add_group(chooser, name, err);
}

static int add_list(struct metric_chooser *chooser, const char *list, struct error *err)
{
	auto_free char *copy = alloc_string(list);

	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		char *colon = strchrnul(name, ':');
		const char *modes = !*colon		 ? "" :
				    !strcmp(colon, ":u") ? "u" :
				    !strcmp(colon, ":k") ? "k" :
							   NULL;

		if (!modes || (chooser->modes && strcmp(modes, chooser->modes) != 0))
			return fail(err, EINVAL,
				    "-M %s: give every metric the same modifier: :u, :k or none",
				    name);
		chooser->modes = modes;
		*colon = '\0';
		if (add_named(chooser, name, err) < 0)
			return fail_within(err, "-M %s", name);
	}
	return 0;
}

int metrics_choose(struct chosen_metrics *chosen, const struct pmus *pmus, const text_vec *lists,
		   counter_specs *specs, struct facts *formulas, struct error *err)
{
	struct metric_chooser chooser = { chosen, pmus, specs, formulas, .pmu = "" };
	int result = 0;

	catalog_init(&chooser.events);
	for (size_t i = 0; i < lists->count && !result; i++)
		result = add_list(&chooser, lists->items[i], err);
	catalog_fini(&chooser.events);
	vec_fini(&chooser.table);
	return result;
}

void metrics_bind(const struct chosen_metrics *chosen, const counter_specs *specs,
		  struct facts *formulas)
{
	vec_for_each(event, &chosen->events) {
		/* Without privilege, the event has been kept to user code meanwhile. */
		const struct counter_spec *spec =
			find_same(specs, &event->spec, 0) ?:
							    find_same(specs, &event->spec,
								      COUNTER_EXCLUDE_KERNEL | COUNTER_EXCLUDE_HV);

		if (spec)
			facts_set(formulas, event->name, "\"%s\"", spec->name);
	}
}
