// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/data.h"

#include "analyse/views/metric.h"
#include "output/meters.h"
#include "output/text.h"
#include "util/alloc.h"
#include "util/scope.h"

static void write_machine(struct json *json, const struct catalog *catalog)
{
	const char *const parts[] = {
		facts_get(&catalog->facts, FACT_HOSTNAME),
		facts_get(&catalog->facts, FACT_CPU_MODEL),
		catalog->code.arch == ARCH_UNKNOWN ? NULL : arch_name(catalog->code.arch),
		facts_get(&catalog->facts, FACT_KERNEL),
		facts_get(&catalog->facts, FACT_DATE),
	};

	json_begin_array(json, "machine");
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (parts[i] && *parts[i])
			html_text(json, NULL, parts[i]);
	}
	json_end_array(json);
	json_begin_array(json, "facts");
	vec_for_each(fact, &catalog->facts.all) {
		json_begin_array(json, NULL);
		html_text(json, NULL, fact->key);
		html_text(json, NULL, fact->value);
		json_end_array(json);
	}
	json_end_array(json);
}

static void write_runs(struct json *json, const struct catalog *catalog)
{
	uint64_t wall_ns = 0;

	vec_for_each(run, &catalog->runs)
		wall_ns += run->elapsed_ns == TIME_UNKNOWN ? 0 : run->elapsed_ns;
	json_u64(json, "runs", catalog->runs.count);
	json_u64(json, "wall_ns", wall_ns);
}

/* An option for each filter that the page can narrow further, and one text for all the others. */
static void write_filters(struct json *json, const struct filter *filter)
{
	static const char *const names[FILTER_KIND_COUNT] = { [FILTER_PID] = "pid",
							      [FILTER_TID] = "tid",
							      [FILTER_COMM] = "comm",
							      [FILTER_TIME] = "time" };
	struct filter_options windows_only = *filter->options;
	struct filter rest = *filter;
	auto_free char *others = NULL;

	windows_only.modules.count = windows_only.functions.count = 0;
	windows_only.subtracts_overhead = false;
	json_begin_object(json, "filters");
	json_string(json, "kernel", filter->options->no_kernel ? "--no-kernel" : NULL);
	for (unsigned int kind = 0; kind < FILTER_KIND_COUNT; kind++) {
		struct filter one = { &windows_only, .active = 1U << kind };
		auto_free char *option = NULL;

		if (!names[kind] || !(filter->active & 1U << kind))
			continue;
		option = filter_describe(&one);
		html_text(json, names[kind], option);
		rest.active &= ~(1U << kind);
	}
	others = filter_describe(&rest);
	html_text(json, "others", others);
	json_end_object(json);
	if (!(filter->active & 1U << FILTER_TIME))
		return;
	json_u64(json, "from_ns", filter->options->from_ns);
	json_u64_if(json, "to_ns", filter->options->to_ns != UINT64_MAX, filter->options->to_ns);
}

static void write_counters(struct json *json, const struct html_model *model)
{
	const struct flame_view *view = model->view;

	json_u64(json, "table_counters", view->count - view->flame.options.states);
	json_u64(json, "first_counter", view->shown);
	json_begin_array(json, "counters");
	for (size_t i = 0; i < view->count; i++) {
		const struct profile *profile = view->measures.items[i].profile;
		int counter = view->measures.items[i].counter;

		json_begin_object(json, NULL);
		html_text(json, "name", view->measures.items[i].name);
		json_string(json, "unit", view->measures.items[i].nanoseconds ? "ns" : "");
		json_real(json, "total", model->totals.items[i]);
		json_bool(json, "helper",
			  counter >= 0 && profile->catalog->counters.items[counter].is_helper);
		json_bool(json, "scaled",
			  counter >= 0 && profile_ledger(profile, counter).is_rotated);
		json_end_object(json);
	}
	json_end_array(json);
}

/* 0, which is that of samples, when the counter has none. */
static size_t column_of(const struct flame_view *view, uint32_t counter)
{
	for (size_t i = 1; i < view->count; i++) {
		if (view->measures.items[i].counter == (int)counter)
			return i;
	}
	return 0;
}

static void write_ratio(struct json *json, const char *name, const size_t columns[2], double scale,
			bool well_known)
{
	json_begin_object(json, NULL);
	html_text(json, "name", name);
	json_u64(json, "numerator", columns[0]);
	json_u64(json, "denominator", columns[1]);
	json_real(json, "scale", scale);
	json_bool(json, "well_known", well_known);
	json_end_object(json);
}

/* The built-in metrics; and, for the counters that have none, their ratio to the first. */
static void write_ratios(struct json *json, const struct flame_view *view)
{
	const struct catalog *catalog = view->measures.items[0].profile->catalog;
	auto_free double *ones = alloc_zeroed(catalog->counters.count, sizeof(*ones));
	auto_free bool *has_ratio = alloc_zeroed(view->count, sizeof(*has_ratio));
	scoped(metrics_fini) metric_vec metrics = { 0 };
	struct error unused;

	for (size_t i = 0; i < catalog->counters.count; i++)
		ones[i] = 1;
	metrics_init(&metrics, catalog, NULL, &unused);
	vec_for_each(metric, &metrics) {
		const uint32_t *counters = metric->expression.counters.items;
		size_t columns[2] = { 0 };

		for (size_t i = 0; metric->is_builtin && i < ARRAY_SIZE(columns); i++)
			columns[i] = column_of(view, counters[i]);
		if (!columns[0] || !columns[1])
			continue;
		has_ratio[columns[0]] = has_ratio[columns[1]] = true;
		write_ratio(json, metric->title, columns,
			    expression_value(&metric->expression,
					     &(struct expression_inputs){ .counters = ones }),
			    true);
	}
	for (size_t i = 2; i < view->count - view->flame.options.states; i++) {
		const struct measure *top = &view->measures.items[i],
				     *first = &view->measures.items[1];
		bool is_rate = first->nanoseconds && !top->nanoseconds;
		auto_free char *name =
			alloc_printf("%s / %s", top->name, is_rate ? "CPU second" : first->name);

		if (!has_ratio[i])
			write_ratio(json, name, (size_t[]){ i, 1 }, is_rate ? NS_PER_SECOND : 1,
				    false);
	}
}

static void write_ledger(struct json *json, const struct profile *profile)
{
	json_begin_array(json, "ledger");
	for (size_t i = 0; i < profile->catalog->counters.count; i++) {
		struct ledger ledger = profile_ledger(profile, i);

		if (!ledger.known)
			continue;
		json_begin_object(json, NULL);
		html_text(json, "counter", catalog_counter_name(profile->catalog, i));
		json_u64_if(json, "total", !ledger.invalid, ledger.total);
		json_u64_if(json, "attributed", !ledger.invalid, ledger.attributed);
		json_u64_if(json, "unsampled", !ledger.invalid, ledger.unsampled);
		json_u64_if(json, "other", !ledger.invalid, ledger.other);
		json_u64_if(json, "idle", !ledger.invalid, ledger.idle);
		json_u64_if(json, "lost", !ledger.invalid, ledger.lost);
		json_end_object(json);
	}
	json_end_array(json);
}

void html_summary(struct json *json, const struct html_model *model)
{
	const struct flame_view *view = model->view;
	const struct profile *profile = model->profile;

	html_text(json, "title", view->title);
	html_text(json, "selection", view->selection);
	json_bool(json, "differential", view->matching);
	if (view->matching) {
		html_text(json, "base_name", view->matching->names[SIDE_BASE]);
		json_bool(json, "noise_known",
			  profile->catalog->runs.count > 1 ||
				  view->matching->profiles[SIDE_BASE]->catalog->runs.count > 1);
		json_bool(json, "per_operation", view->matching->per_operation);
	}
	html_texts(json, "warnings", view->cautions);
	write_filters(json, profile->filter);
	json_bool(json, "selects_code", filter_selects_code(profile->filter));
	write_machine(json, profile->catalog);
	write_runs(json, profile->catalog);
	write_counters(json, model);
	if (!view->matching)
		meters_write_json(profile->catalog, json);
	json_begin_array(json, "ratios");
	if (!view->matching)
		write_ratios(json, view);
	json_end_array(json);
	write_ledger(json, profile);
}
