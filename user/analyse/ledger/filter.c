// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/ledger/filter.h"

#include <fnmatch.h>
#include <stdio.h>

#include "util/alloc.h"
#include "util/scope.h"

#define MOST_SHOWN_NUMBERS 16

#define MODULE_FILTERS (1U << FILTER_DOMAIN | 1U << FILTER_REGION)

static void intern_names(struct catalog *catalog, const text_vec *lists, id_vec *out)
{
	vec_for_each(list, lists) {
		vec_push(out, catalog_string(catalog, *list));
		for (const char *at = *list; *at; at += *at == ',') {
			size_t length = strcspn(at, ",");

			if (length)
				vec_push(out, strings_intern_bytes(&catalog->strings, at, length));
			at += length;
		}
	}
}

void filter_init(struct filter *filter, const struct filter_options *options,
		 struct catalog *catalog)
{
	*filter = (struct filter){ .options = options, .catalog = catalog };
	if (!options)
		return;
	intern_names(catalog, &options->comms, &filter->comms);
	intern_names(catalog, &options->domains, &filter->domains);
	intern_names(catalog, &options->regions, &filter->regions);
	intern_names(catalog, &options->contexts, &filter->contexts);
	filter->context_verdicts = alloc_one(struct map);
	filter->active =
		!!options->pids.count << FILTER_PID | !!options->tids.count << FILTER_TID |
		!!options->comms.count << FILTER_COMM | !!options->cpus.count << FILTER_CPU |
		!!options->domains.count << FILTER_DOMAIN |
		!!options->regions.count << FILTER_REGION | !!options->time << FILTER_TIME |
		!!options->contexts.count << FILTER_CONTEXT;
}

void filter_fini(struct filter *filter)
{
	vec_fini(&filter->comms);
	vec_fini(&filter->domains);
	vec_fini(&filter->regions);
	vec_fini(&filter->contexts);
	if (filter->context_verdicts)
		map_fini(filter->context_verdicts);
	free(filter->context_verdicts);
}

void filter_options_fini(struct filter_options *options)
{
	vec_fini(&options->pids);
	vec_fini(&options->tids);
	vec_fini(&options->comms);
	vec_fini(&options->cpus);
	vec_fini(&options->domains);
	vec_fini(&options->regions);
	vec_fini(&options->contexts);
	vec_fini(&options->modules);
	vec_fini(&options->functions);
}

static unsigned int is_in_time(const struct filter *filter, uint64_t time_ns)
{
	uint64_t start_ns = catalog_last_run(filter->catalog)->start_ns;
	uint64_t since_start = time_ns - MIN(start_ns, time_ns);

	return filter->options->time && time_ns != TIME_UNKNOWN &&
	       since_start >= filter->options->from_ns && since_start < filter->options->to_ns;
}

uint64_t filter_start_ns(const struct filter *filter)
{
	return filter->active & 1U << FILTER_TIME ?
		       catalog_last_run(filter->catalog)->start_ns + filter->options->from_ns :
		       0;
}

uint64_t filter_overlap_ns(const struct filter *filter, uint64_t start_ns, uint64_t end_ns)
{
	uint64_t origin_ns = catalog_last_run(filter->catalog)->start_ns;

	if (filter->active & 1U << FILTER_TIME) {
		start_ns = MAX(start_ns - MIN(origin_ns, start_ns), filter->options->from_ns);
		end_ns = MIN(end_ns - MIN(origin_ns, end_ns), filter->options->to_ns);
	}
	return end_ns - MIN(start_ns, end_ns);
}

static bool matches_context(const char *pattern, const char *context)
{
	size_t length = strlen(pattern);

	return (!strncmp(pattern, context, length) &&
		(!context[length] || context[length] == ':')) ||
	       !fnmatch(pattern, context, 0);
}

static unsigned int is_in_context(const struct filter *filter, uint32_t context)
{
	const struct catalog *catalog = filter->catalog;
	uint32_t verdict;

	if (!filter->contexts.count || !context || context == ANY_CONTEXT)
		return filter->contexts.count && context;
	verdict = map_get(filter->context_verdicts, context);
	if (!verdict) {
		verdict = 1 + vec_any(pattern, &filter->contexts,
				      matches_context(catalog_text(catalog, *pattern),
						      catalog_text(catalog, context)));
		map_set(filter->context_verdicts, context, verdict);
	}
	return verdict - 1;
}

unsigned int filter_passed(const struct filter *filter, const struct filter_subject *subject)
{
	const struct thread *thread = &filter->catalog->threads.items[subject->thread];
	const struct filter_options *options = filter->options;

	if (!filter->active)
		return 0;
	return ids_contain(&options->pids, thread->pid) << FILTER_PID |
	       ids_contain(&options->tids, thread->tid) << FILTER_TID |
	       ids_contain(&filter->comms, thread->comm) << FILTER_COMM |
	       ids_contain(&options->cpus, subject->cpu) << FILTER_CPU |
	       ids_contain(&filter->domains, subject->domain) << FILTER_DOMAIN |
	       ids_contain(&filter->regions, subject->region) << FILTER_REGION |
	       is_in_time(filter, subject->time_ns) << FILTER_TIME |
	       is_in_context(filter, subject->context) << FILTER_CONTEXT;
}

unsigned int filter_judged(const struct filter *filter, const struct filter_subject *subject)
{
	const struct thread *thread = &filter->catalog->threads.items[subject->thread];

	return (thread->pid != PID_UNKNOWN) << FILTER_PID |
	       (thread->tid != PID_UNKNOWN) << FILTER_TID | !!thread->comm << FILTER_COMM |
	       (subject->cpu != CPU_UNKNOWN) << FILTER_CPU | !!subject->domain << FILTER_DOMAIN |
	       !!subject->region << FILTER_REGION |
	       (subject->time_ns != TIME_UNKNOWN) << FILTER_TIME |
	       !!subject->context << FILTER_CONTEXT;
}

static void print_numbers(FILE *out, const id_vec *numbers, bool has_ranges)
{
	size_t at = 0;

	for (size_t shown = 0; at < numbers->count && shown < MOST_SHOWN_NUMBERS; shown++, at++) {
		size_t last = at;

		while (has_ranges && last + 1 < numbers->count &&
		       numbers->items[last + 1] == numbers->items[last] + 1)
			last++;
		fprintf(out, "%s%u", at ? "," : "", numbers->items[at]);
		if (last > at + 1)
			fprintf(out, "-%u", numbers->items[at = last]);
	}
	fputs(at < numbers->count ? ",.." : "", out);
}

static void print_filter(FILE *out, const struct filter_options *options, enum filter_kind kind)
{
	static const char *const names[] = { "pid",    "tid",	 "comm", "cpu",
					     "domain", "region", "time", "context" };
	const id_vec *numbers[FILTER_KIND_COUNT] = { [FILTER_PID] = &options->pids,
						     [FILTER_TID] = &options->tids,
						     [FILTER_CPU] = &options->cpus };
	const text_vec *texts[FILTER_KIND_COUNT] = { [FILTER_COMM] = &options->comms,
						     [FILTER_DOMAIN] = &options->domains,
						     [FILTER_REGION] = &options->regions,
						     [FILTER_CONTEXT] = &options->contexts };

	fprintf(out, "--%s %s", names[kind], kind == FILTER_TIME ? options->time : "");
	if (numbers[kind])
		print_numbers(out, numbers[kind], kind == FILTER_CPU);
	for (size_t i = 0; texts[kind] && i < texts[kind]->count; i++)
		fprintf(out, "%s%s", i ? "," : "", texts[kind]->items[i]);
}

static char *list_filters(const struct filter *filter, unsigned int kinds, const char *separator)
{
	char *text;
	size_t size;
	FILE *out = alloc_stream(&text, &size);

	for (unsigned int kind = 0; kind < FILTER_KIND_COUNT; kind++) {
		if (kinds & 1U << kind) {
			fputs(ftell(out) ? separator : "", out);
			print_filter(out, filter->options, kind);
		}
	}
	fclose(out);
	return text;
}

/* Add to *@text, which may be NULL. */
static void append_words(char **text, const char *option, const char *value)
{
	auto_free char *before = *text;

	*text = alloc_printf("%s%s%s%s", before ?: "", before ? " " : "", option, value);
}

char *filter_describe_code(const struct filter *filter)
{
	char *text = NULL;

	if (!filter->options)
		return NULL;
	vec_for_each(list, &filter->options->modules)
		append_words(&text, "--module ", *list);
	vec_for_each(list, &filter->options->functions)
		append_words(&text, "--function ", *list);
	return text;
}

char *filter_describe(const struct filter *filter)
{
	char *text = filter->active ? list_filters(filter, filter->active, " ") : NULL;
	auto_free char *code = filter_describe_code(filter);

	if (code)
		append_words(&text, code, "");
	if (filter_subtracts_overhead(filter))
		append_words(&text, "--subtract-overhead", "");
	return text;
}

static int check_contexts(const struct filter *filter, struct error *err)
{
	const struct catalog *catalog = filter->catalog;

	if (!filter->contexts.count && !filter_subtracts_overhead(filter))
		return 0;
	if (!catalog_has_contexts(catalog))
		return fail(err, ENODATA,
			    "%s needs --contexts in every run: measure again with that",
			    filter->contexts.count ? "--context" : "--subtract-overhead");
	if (filter_subtracts_overhead(filter) && vec_any(run, &catalog->runs, run_rotates(run)))
		return fail(
			err, ENODATA,
			"the overhead is not known for counters that take turns: leave out --subtract-overhead, or use --passes");
	return 0;
}

int filter_check(const struct filter *filter, const struct filter_history *history,
		 struct error *err)
{
	static const char *const subjects[FILTER_KIND_COUNT] = { "process ids",	 "thread ids",
								 "thread names", "CPU numbers",
								 "domains",	 "regions",
								 "times",	 "contexts" };
	unsigned int lacking = filter->active & ~history->judged & ~history->passed;
	auto_free char *option = NULL;

	if (check_contexts(filter, err) < 0)
		return error_result(err);
	if (filter->catalog->gaps & GAP_MODULE && filter->active & MODULE_FILTERS) {
		option = list_filters(filter, filter->active & MODULE_FILTERS, " and ");
		return fail(
			err, ENODATA,
			"%s needs the module, and this was measured with perf_event_open: load pmcsample.ko, and measure again",
			option);
	}
	if (filter->catalog->gaps & GAP_READINGS &&
	    !vec_any(run, &filter->catalog->runs, run->trigger_slots) &&
	    filter->active & ~(1U << FILTER_CPU))
		return fail(
			err, ENODATA,
			"stat without privilege has only totals, so there is nothing to filter; use record, or run as root");
	/* A recording tells everything: one without regions had none. */
	if (!lacking || !history->seen || catalog_has_readings(filter->catalog))
		return 0;
	option = list_filters(filter, lacking & -lacking, "");
	return fail(err, ENODATA, "this %s input has no %s to filter by; leave out %s",
		    filter->catalog->format, subjects[__builtin_ctz(lacking)], option);
}

char *filter_explain(const struct filter *filter, const struct filter_history *history)
{
	unsigned int never_passed = filter->active & ~history->passed;
	auto_free char *blamed = NULL;

	if (!filter->active || !history->seen || history->selected)
		return NULL;
	blamed = never_passed ? list_filters(filter, never_passed, " or ") :
				list_filters(filter, filter->active, " together with ");
	return alloc_printf(
		"the selection is empty: nothing matches %s; 'pmccollect info' and 'report --by' show what there is",
		blamed);
}
