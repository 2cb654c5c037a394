// SPDX-License-Identifier: GPL-2.0-or-later
/* Model-specific event names, from libpfm4. It is started only when a name needs it. */
#include <perfmon/pfmlib_perf_event.h>

#include "pmu/event_names.h"
#include "util/alloc.h"
#include "util/scope.h"

int pfm_event_encode(const char *name, struct event_encoding *event, struct error *err)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };
	int result;

	/* libpfm4 would encode only the first of a list. */
	if (strchr(name, ',') || pfm_initialize() != PFM_SUCCESS)
		return 0;
	result = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
	if (result == PFM_ERR_NOTFOUND)
		return 0;
	if (result != PFM_SUCCESS)
		return fail(err, EINVAL, "%s: see 'pmccollect list'", pfm_strerror(result));
	if (attr.exclude_user || attr.exclude_kernel)
		return fail(err, EINVAL, "write :u or :k last, after the other attributes");
	*event = (struct event_encoding){ .type = attr.type,
					  .config = attr.config,
					  .config1 = attr.config1,
					  .config2 = attr.config2 };
	return 1;
}

char *pfm_event_full_name(const char *name)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	char *full = NULL;
	pfm_perf_encode_arg_t request = { .attr = &attr, .fstr = &full, .size = sizeof(request) };

	if (pfm_initialize() == PFM_SUCCESS)
		pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
	return full;
}

/* Visit each of the event's unit masks, or the event itself if it has none. */
static void visit_event(int index, event_visitor *visit, void *argument)
{
	pfm_event_info_t info = { .size = sizeof(info) };
	bool has_masks = false;

	if (pfm_get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS)
		return;
	for (int i = 0; i < info.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		auto_free char *name = NULL;

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		name = alloc_printf("%s:%s", info.name, mask.name);
		visit(argument,
		      &(struct event_name){ ORIGIN_LIBPFM, name, .description = mask.desc ?: "" });
		has_masks = true;
	}
	if (!has_masks)
		visit(argument, &(struct event_name){ ORIGIN_LIBPFM, info.name,
						      .description = info.desc ?: "" });
}

void pfm_events_for_each(event_visitor *visit, void *argument)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return;
	for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = pmu.first_event; index >= 0; index = pfm_get_event_next(index))
			visit_event(index, visit, argument);
	}
}
