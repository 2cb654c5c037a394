// SPDX-License-Identifier: GPL-2.0-or-later
/* From an event's name to its encoding on each type of core. */
#include <fnmatch.h>
#include <linux/perf_event.h>
#include <sched.h>

#include "pmu/counters.h"
#include "pmu/event_names.h"
#include "pmu/meter_spec.h"
#include "pmu/pfm_spelling.h"
#include "pmu/tracepoints.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"

#define SPELL_METER                                                                                \
	"write the uncore or energy event '%s' as sysfs has it, or 'pmccollect list' does, such as uncore_imc/event=4,umask=3/ or power/energy-pkg/"
#define TOP_DOWN "a top-down event, which works only in a perf group"

/* Known by name, so that the answer is the same on a machine that lacks them. */
static const struct {
	const char *pattern;
	const char *what;
	const char *perf_command;
} unchargeable[] = {
	{ "topdown*", TOP_DOWN, "stat --topdown" },
	{ "slots", TOP_DOWN, "stat --topdown" },
};

int counter_refuse(const struct counter_spec *spec, const char *what, const char *perf_command,
		   struct error *err)
{
	auto_free char *event = strstr(perf_command, "--topdown") ?
					alloc_string("") :
					alloc_printf(" -e %s", spec->name);

	return fail(
		err, EOPNOTSUPP,
		"'%s' is %s: pmccollect cannot charge it to a thread. Use 'perf %s%s -- COMMAND'",
		spec->name, what, perf_command, event);
}

/* The tables' TOPDOWN.SLOTS_P and the like are ordinary events, unlike sysfs's topdown-retiring. */
static bool is_vendor_top_down(const char *name)
{
	return !fnmatch("topdown[.:_]*", name, FNM_CASEFOLD);
}

static int check_chargeable(const char *name, const struct counter_spec *spec, struct error *err)
{
	if (is_vendor_top_down(name))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(unchargeable); i++) {
		if (!fnmatch(unchargeable[i].pattern, name, FNM_CASEFOLD))
			return counter_refuse(spec, unchargeable[i].what,
					      unchargeable[i].perf_command, err);
	}
	return 0;
}

/* For a name that meter_resolve() has not found. */
static int check_not_a_meter(const char *name, const struct counter_spec *spec, struct error *err)
{
	if (!fnmatch("@(power|power_core|energy-*|uncore*)", name, FNM_EXTMATCH))
		return fail(
			err, ENOENT,
			"this machine lacks the uncore or energy event '%s': see /sys/bus/event_source/devices/*/events, or load its driver. Virtual machines seldom have any",
			spec->name);
	if (!fnmatch("@(rapl*|unc_*|*_unc_*)", name, FNM_EXTMATCH | FNM_CASEFOLD))
		return fail(err, EOPNOTSUPP, SPELL_METER, spec->name);
	return 0;
}

static void set_everywhere(struct counter_spec *spec, struct event_encoding event)
{
	for (size_t type = 0; type < MAX_CORE_TYPES; type++)
		spec->events[type] = event;
}

static void set_raw(const struct pmus *pmus, struct counter_spec *spec, struct event_encoding event)
{
	set_everywhere(spec, event);
	for (size_t type = 0; pmus_are_hybrid(pmus) && type < pmus->core_count; type++)
		spec->events[type].type = pmus->all.items[type].type;
}

/* The event of one PMU: the other types of core lack it. */
static void set_for_pmu(const struct pmus *pmus, const struct pmu *pmu, struct counter_spec *spec,
			struct event_encoding event)
{
	set_everywhere(spec, event);
	for (size_t type = 0; pmu->kind == PMU_CORE && type < pmus->core_count; type++) {
		if (&pmus->all.items[type] != pmu)
			spec->events[type] = ENCODING_ABSENT;
	}
}

/* Add to a failure to find a name that the vendor's names are missing, if they are. */
static int mention_table(const struct pmus *pmus, struct error *err)
{
	struct error cause = *err, table;

	if (cause.code == ENOENT && pmus->core_count &&
	    vendor_table_check(pmus->all.items, &table) < 0)
		error_set(err, ENOENT, "%s. Note that %s", cause.message, table.message);
	return error_result(err);
}

static int fail_to_encode(const struct pmus *pmus, const struct counter_spec *spec,
			  struct error *err)
{
	error_prefix(err, "event '%s'", spec->name);
	return mention_table(pmus, err);
}

static int resolve_on_pmu(const struct pmus *pmus, const struct pmu *pmu, const char *terms,
			  struct counter_spec *spec, struct error *err)
{
	struct event_encoding event;

	if (pmu->kind == PMU_SHARED)
		return counter_refuse(spec, "a trace", "record", err);
	if (pmu->kind != PMU_CORE || pmu_has_event(pmu, terms) ||
	    !generic_event_encode(terms, &event)) {
		if (pmu_encode(pmu, terms, &event, err) < 0)
			return fail_to_encode(pmus, spec, err);
	}
	set_for_pmu(pmus, pmu, spec, event);
	return 0;
}

/* Encode @terms for each core PMU that knows them. Fails if none does. */
static int resolve_on_cores(const struct pmus *pmus, const char *terms, struct counter_spec *spec,
			    struct error *err)
{
	bool found = false;

	if (!pmus->core_count)
		return fail(err, ENOENT,
			    "event '%s' needs a PMU, which this machine lacks: use cpu-clock",
			    spec->name);
	for (size_t type = 0; type < pmus->core_count; type++) {
		int result = pmu_encode(&pmus->all.items[type], terms, &spec->events[type], err);

		if (result == -ENOENT)
			spec->events[type] = ENCODING_ABSENT;
		else if (result < 0)
			return fail_within(err, "event '%s'", spec->name);
		found |= result == 0;
	}
	return found ? 0 : fail_to_encode(pmus, spec, err);
}

static int use_pfm_event(const struct pmus *pmus, struct event_encoding event,
			 struct counter_spec *spec, struct error *err)
{
	vec_for_each(pmu, &pmus->all) {
		if (pmu->type != event.type)
			continue;
		if (pmu->kind == PMU_SHARED)
			return fail(err, EOPNOTSUPP, SPELL_METER, spec->name);
		set_for_pmu(pmus, pmu, spec, event);
		return 0;
	}
	if (event.type == PERF_TYPE_RAW)
		set_raw(pmus, spec, event);
	else
		set_everywhere(spec, event);
	return 0;
}

static int fail_unknown(const struct pmus *pmus, const char *name, struct error *err)
{
	auto_free char *near = NULL;

	if (tracepoint_is_name(name) && tracepoint_check(name, err) < 0)
		return error_result(err);
	near = event_names_near(pmus, name);
	if (near)
		error_set(err, ENOENT, "unknown event '%s': did you mean %s? See 'pmccollect list'",
			  name, near);
	else
		error_set(err, ENOENT, "unknown event '%s': see 'pmccollect list'", name);
	return mention_table(pmus, err);
}

/* Returns 1 if the first of @terms is an event of some type of core, in sysfs or the table. */
static int is_core_event(const struct pmus *pmus, const char *terms, struct error *err)
{
	auto_free char *name = alloc_printf("%.*s", (int)strcspn(terms, ","), terms);
	struct vendor_event event;
	int found = 0;

	/* So that the refusal blames the machine, and not the name. */
	if (!pmus->core_count)
		return vendor_find_core_event(&(struct pmu){ .name = "cpu_core", .folder = "" },
					      name, &event, err);
	for (size_t type = 0; !found && type < pmus->core_count; type++) {
		const struct pmu *pmu = &pmus->all.items[type];

		found = pmu_has_event(pmu, name) ? 1 :
						   vendor_find_core_event(pmu, name, &event, err);
	}
	return found;
}

static int resolve_with_pfm(const struct pmus *pmus, const char *name, struct event_encoding event,
			    struct counter_spec *spec, struct error *err)
{
	if (use_pfm_event(pmus, event, spec, err) < 0)
		return error_result(err);
	for (size_t type = 0; type < pmus->core_count; type++) {
		const struct pmu *pmu = &pmus->all.items[type];
		struct event_encoding *own = &spec->events[type];

		if ((own->type == PERF_TYPE_RAW || own->type == pmu->type) &&
		    pfm_spelling_correct(pmu, name, own, err) < 0)
			return fail_within(err, "event '%s'", spec->name);
	}
	return 0;
}

static int fail_modifier(const struct counter_spec *spec, struct error *err)
{
	return fail(err, EINVAL, "event '%s' has an unknown modifier: use :u or :k", spec->name);
}

/* A ScaleUnit is a factor and then a unit, such as "64Bytes". */
static int resolve_uncore(const struct pmus *pmus, const struct vendor_event *event,
			  struct counter_spec *spec, struct error *err)
{
	int found = meter_resolve(pmus, event->pmu, event->terms, spec, err);
	char *unit;

	if (!found)
		return fail(
			err, ENOENT,
			"'%s' is an uncore event of %s, which this machine lacks: load its driver. Virtual machines seldom have any",
			spec->name, event->pmu);
	if (found > 0 && *event->scale_unit) {
		spec->meter->scale = strtod(event->scale_unit, &unit);
		snprintf(spec->meter->unit, sizeof(spec->meter->unit), "%s",
			 unit + strspn(unit, " "));
	}
	return MIN(found, 0);
}

/* A name of the vendor's table or, failing that, of libpfm4. */
static int resolve_vendor(const struct pmus *pmus, const char *name, const char *stem,
			  struct counter_spec *spec, struct error *err)
{
	auto_free char *terms = pfm_spelling_as_terms(name);
	struct vendor_event uncore;
	struct event_encoding event;
	struct error rejection;
	int found = is_core_event(pmus, terms, err), pfm_found;

	if (found)
		return found < 0 ? found : resolve_on_cores(pmus, terms, spec, err);
	found = vendor_find_uncore_event(vendor_cpu_id(), name, &uncore, err);
	if (found)
		return found < 0 ? found : resolve_uncore(pmus, &uncore, spec, err);
	if (check_not_a_meter(name, spec, err) < 0)
		return error_result(err);
	/* The rest of libpfm4's top-down names stand for those that need a group. */
	pfm_found = is_vendor_top_down(name) ? 0 : pfm_event_encode(name, &event, &rejection);
	if (pfm_found > 0)
		return resolve_with_pfm(pmus, name, event, spec, err);
	if (pfm_found < 0) {
		error_set(err, ENOENT, "%s", rejection.message);
		return fail_to_encode(pmus, spec, err);
	}
	if (is_core_event(pmus, stem, err) > 0)
		return fail_modifier(spec, err);
	return fail_unknown(pmus, name, err);
}

/* A name that depends on the machine. */
static int resolve_specific(const struct pmus *pmus, const char *name, struct counter_spec *spec,
			    struct error *err)
{
	auto_free char *stem = alloc_printf("%.*s", (int)strcspn(name, ":"), name);
	struct event_encoding event;
	int found;

	vec_for_each(pmu, &pmus->all) {
		if (pmu->kind == PMU_SHARED || !pmu_has_event(pmu, stem))
			continue;
		if (strcmp(stem, name) != 0)
			break;
		return pmu->kind == PMU_CORE ? resolve_on_cores(pmus, name, spec, err) :
					       resolve_on_pmu(pmus, pmu, name, spec, err);
	}
	if (generic_event_encode(stem, &event))
		return fail_modifier(spec, err);
	found = meter_resolve(pmus, name, "", spec, err);
	return found ? MIN(found, 0) : resolve_vendor(pmus, name, stem, spec, err);
}

/* EVENT/TERMS/, which perf takes for cpu/EVENT,TERMS/. */
static int resolve_with_terms(const struct pmus *pmus, const char *name, const char *terms,
			      struct counter_spec *spec, struct error *err)
{
	auto_free char *all = alloc_printf("%s,%s", name, terms);
	int found = is_core_event(pmus, name, err);

	if (found)
		return found < 0 ? found : resolve_on_cores(pmus, all, spec, err);
	error_set(
		err, ENOENT,
		"event '%s': there is no PMU named '%s', and only the events of sysfs and the vendor take terms besides period=N, freq=N and name=NAME",
		spec->name, name);
	return mention_table(pmus, err);
}

static int resolve_tracepoint(const char *name, struct counter_spec *spec, struct error *err)
{
	if (tracepoint_check(name, err) < 0)
		return error_result(err);
	set_everywhere(spec, (struct event_encoding){ PERF_TYPE_TRACEPOINT,
						      .config = tracepoint_id(name) });
	return 0;
}

int counter_resolve(const struct pmus *pmus, const char *name, const char *terms,
		    struct counter_spec *spec, struct error *err)
{
	const struct pmu *pmu = pmus_find(pmus, name);
	struct event_encoding event = { .type = PERF_TYPE_RAW };
	int is_meter = terms[0] ? meter_resolve(pmus, name, terms, spec, err) : 0;
	uint64_t raw;

	if (is_meter)
		return MIN(is_meter, 0);
	if (check_chargeable(name, spec, err) < 0 || check_chargeable(terms, spec, err) < 0)
		return error_result(err);
	if (!terms[0] && tracepoint_has_subsystem(name))
		return resolve_tracepoint(name, spec, err);
	if (terms[0] && pmu)
		return resolve_on_pmu(pmus, pmu, terms, spec, err);
	if (terms[0] && !strcmp(name, "cpu"))
		return resolve_on_cores(pmus, terms, spec, err);
	if (terms[0] && check_not_a_meter(name, spec, err) < 0)
		return error_result(err);
	if (terms[0])
		return resolve_with_terms(pmus, name, terms, spec, err);
	if (generic_event_encode(name, &event)) {
		/* The kernel picks the PMU of a generic event from the CPU's number. */
		set_everywhere(spec, event);
		return 0;
	}
	if (name[0] != 'r' || !parse_hex(name + 1, &raw))
		return resolve_specific(pmus, name, spec, err);
	event.config = raw;
	set_raw(pmus, spec, event);
	return 0;
}

/*
 * Try the event on a CPU, since one on a thread slows every context switch until a second after it
 * is closed. Without the privilege for a CPU, try it on this thread, in user mode only.
 */
static bool kernel_accepts(const struct event_encoding *event, int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = event->type,
					.config = event->config,
					.config1 = event->config1,
					.config2 = event->config2,
					.disabled = 1 };
	auto_close int fd = event_open(&attr, -1, cpu < 0 ? sched_getcpu() : cpu, -1);

	if (fd < 0 && (errno == EACCES || errno == EPERM)) {
		attr.exclude_kernel = attr.exclude_hv = 1;
		fd = event_open(&attr, 0, cpu, -1);
	}
	/* Without the privilege to ask, assume that the event works. */
	return fd >= 0 || errno == EACCES || errno == EPERM;
}

bool counter_probe(const struct pmus *pmus, struct counter_spec *spec)
{
	bool anywhere = false;

	for (size_t type = 0; type < pmus_core_types(pmus); type++) {
		struct event_encoding *event = &spec->events[type];
		const id_vec *cpus = pmus_are_hybrid(pmus) ? &pmus->all.items[type].cpus : NULL;
		bool needs_core = event->type < PERF_TYPE_MAX;

		if (event->type == TYPE_ABSENT)
			continue;
		if (counter_is_software(spec) ||
		    ((pmus->core_count || !needs_core) &&
		     kernel_accepts(event, cpus && cpus->count ? (int)cpus->items[0] : -1)))
			anywhere = true;
		else
			*event = ENCODING_ABSENT;
	}
	return anywhere;
}

struct event_encoding counter_on_cpu(const struct pmus *pmus, const struct counter_spec *spec,
				     uint32_t cpu)
{
	const struct event_encoding *first = spec->events;
	int type = pmus_core_type_of(pmus, cpu);

	if (type >= 0)
		return spec->events[type];
	/* An offline CPU has no type yet: only an event that is alike on all will do. */
	for (const struct event_encoding *other = first; other < first + pmus->core_count;
	     other++) {
		if (!encodings_are_equal(other, first))
			return ENCODING_ABSENT;
	}
	return *first;
}

bool counter_is_tracepoint(const struct counter_spec *spec)
{
	return spec->events[0].type == PERF_TYPE_TRACEPOINT;
}

bool counter_is_software(const struct counter_spec *spec)
{
	return spec->events[0].type == PERF_TYPE_SOFTWARE || counter_is_tracepoint(spec);
}

bool counter_is_clock(const struct counter_spec *spec)
{
	return spec->events[0].type == PERF_TYPE_SOFTWARE &&
	       (spec->events[0].config == PERF_COUNT_SW_CPU_CLOCK ||
		spec->events[0].config == PERF_COUNT_SW_TASK_CLOCK);
}
