// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/event_names.h"

#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"

#define MAX_NEAR 3

struct sysfs_visit {
	const struct pmus *pmus;
	const struct pmu *pmu;
	event_visitor *visit;
	void *argument;
};

static void visit_sysfs_event(void *argument, const char *name)
{
	const struct sysfs_visit *sysfs = argument;
	bool bare = sysfs->pmu->kind == PMU_CORE && !pmus_are_hybrid(sysfs->pmus);
	auto_free char *full = alloc_printf("%s/%s/", sysfs->pmu->name, name);
	struct pmcsample_event generic;

	if (!bare || !generic_event_encode(name, &generic))
		sysfs->visit(sysfs->argument,
			     &(struct event_name){ ORIGIN_SYSFS, bare ? name : full, "" });
}

void event_names_for_each(const struct pmus *pmus, event_visitor *visit, void *argument)
{
	generic_events_for_each(visit, argument);
	vec_for_each(pmu, &pmus->all) {
		if (pmu->kind != PMU_SHARED)
			pmu_for_each_event(pmu, visit_sysfs_event,
					   &(struct sysfs_visit){ pmus, pmu, visit, argument });
	}
	if (pmus->core_count)
		pfm_events_for_each(visit, argument);
}

/* The nearest names so far, all equally far from the wanted one. */
struct near_names {
	const char *wanted;
	size_t distance;
	size_t count;
	char *names[MAX_NEAR];
};

static void forget_names(struct near_names *near)
{
	while (near->count)
		free(near->names[--near->count]);
}

static void consider_name(void *argument, const struct event_name *name)
{
	struct near_names *near = argument;
	size_t distance = edit_distance(near->wanted, name->name);

	/* A part of a name is as good a hint as a slip of two keys. */
	if (distance > 2 && strlen(near->wanted) > 3 && strcasestr(name->name, near->wanted))
		distance = 2;
	if (distance < near->distance) {
		forget_names(near);
		near->distance = distance;
	}
	if (distance == near->distance && near->count < MAX_NEAR)
		near->names[near->count++] = alloc_string(name->name);
}

char *event_names_near(const struct pmus *pmus, const char *name)
{
	struct near_names near = { .wanted = name, .distance = MAX(2, strlen(name) / 3) };
	char *text = NULL;

	event_names_for_each(pmus, consider_name, &near);
	for (size_t i = 0; i < near.count; i++) {
		auto_free char *before = text;

		text = before ? alloc_printf("%s%s%s", before, i + 1 < near.count ? ", " : " or ",
					     near.names[i]) :
				alloc_string(near.names[i]);
	}
	forget_names(&near);
	return text;
}
