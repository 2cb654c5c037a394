// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/spread.h"

#include "live/backend.h"

struct packing {
	const struct capture_plan *plan;
	uint64_t resident; /* counters that are in every part */
	u64_vec parts;
};

/* Returns 1 if @counters fit at once, 0 if not, or a failure. */
static int fits(const struct packing *packing, uint64_t counters, struct error *err)
{
	const struct capture_plan *plan = packing->plan;
	struct session_request request = { plan, packing->resident | counters,
					   plan->session_flags & ~SESSION_TALLY, .trial = true };
	size_t most = plan_most_at_once(plan, request.counters);
	struct session *session;

	if ((size_t)__builtin_popcountll(request.counters) > most) {
		error_set(
			err, ENOSPC,
			"at most %zu events count at once: give fewer triggers and software events",
			most);
		return 0;
	}
	session = plan->backend->open(&request, err);
	if (!session)
		return err->code == ENOSPC ? 0 : error_result(err);
	plan->backend->close(session);
	return 1;
}

/* Put @group into the first part that has room, or a new one. Returns 0 if it fits in none. */
static int place_group(struct packing *packing, uint64_t group, struct error *err)
{
	int result;

	group &= ~packing->resident;
	if (!group || vec_any(part, &packing->parts, (*part & group) == group))
		return 1;
	vec_for_each(part, &packing->parts) {
		result = fits(packing, *part | group, err);
		if (result > 0)
			*part |= group;
		if (result)
			return result;
	}
	result = fits(packing, group, err);
	if (result > 0)
		vec_push(&packing->parts, group);
	return result;
}

static int pack(struct packing *packing, const u64_vec *groups, struct error *err)
{
	vec_for_each(group, groups) {
		if (place_group(packing, *group, err) < 0)
			return error_result(err);
	}
	for (size_t i = 0; i < packing->plan->counters.count; i++) {
		if (place_group(packing, 1ULL << i, err) <= 0)
			return error_result(err);
	}
	return 0;
}

static uint64_t find_resident(const counter_specs *specs)
{
	uint64_t resident = 0;

	vec_for_each(spec, specs) {
		if (spec->period || counter_is_software(spec))
			resident |= 1ULL << (spec - specs->items);
	}
	return resident;
}

static int make_sets(struct capture_plan *plan, const u64_vec *parts, struct error *err)
{
	if (parts->count > RAW_MAX_SETS)
		return fail(err, E2BIG,
			    "these events take %zu turns, and the limit is %d: give fewer",
			    parts->count, RAW_MAX_SETS);
	plan->set_count = parts->count;
	for (size_t i = 0; i < plan->counters.count; i++) {
		uint32_t sets = 0;

		for (size_t set = 0; set < parts->count; set++)
			sets |= (parts->items[set] >> i & 1) << set;
		/* One that is in every set counts throughout, and so stays exact. */
		plan->counters.items[i].sets = sets == (1U << parts->count) - 1 ? 0 : sets;
	}
	return 0;
}

int plan_spread(struct capture_plan *plan, const u64_vec *groups, struct error *err)
{
	const struct capture_options *options = plan->options;
	struct packing packing = { .plan = plan };
	int result = options->passes || options->slice_ns ?
			     fits(&packing, plan->passes.items[0], err) :
			     1;

	if (result)
		return MIN(result, 0);
	packing.resident = options->slice_ns ? find_resident(&plan->counters) : 0;
	result = pack(&packing, groups, err);
	if (!result && options->slice_ns) {
		result = make_sets(plan, &packing.parts, err);
	} else if (!result) {
		plan->passes.count = 0;
		vec_append(&plan->passes, packing.parts.items, packing.parts.count);
	}
	vec_fini(&packing.parts);
	return result;
}
