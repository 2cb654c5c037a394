// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/event_names.h"

#include <dirent.h>

#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"

#define MAX_NEAR 3

/* NAME.scale, NAME.unit and the like only describe an event. */
static int is_event_file(const struct dirent *entry)
{
	return !strchr(entry->d_name, '.');
}

/* A @bare name goes without its PMU's, and is left out where a generic event has it. */
static void visit_sysfs_events(const struct pmu *pmu, bool bare, event_visitor *visit,
			       void *argument)
{
	auto_free char *folder = alloc_printf("%s/events", pmu->folder);
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_event_file, alphasort);

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		auto_free char *full = alloc_printf("%s/%s/", pmu->name, name);
		struct event_encoding generic;

		if (!bare || !generic_event_encode(name, &generic))
			visit(argument, &(struct event_name){ ORIGIN_SYSFS, bare ? name : full,
							      .description = "" });
		free(entries[i]);
	}
	free(entries);
}

/* Without a table there are none: those who look a name up report why. */
static void visit_vendor_events(const struct pmus *pmus, size_t type, event_visitor *visit,
				void *argument)
{
	const struct pmu *pmu = &pmus->all.items[type];
	auto_free char *cpu_id = vendor_cpu_id_of(pmu);
	auto_vec vendor_event_vec events = { 0 };
	struct error ignored;

	vendor_core_events(cpu_id, &events, &ignored);
	vec_for_each(event, &events) {
		if (vendor_event_is_for(event, pmu))
			visit(argument, &(struct event_name){ ORIGIN_VENDOR, event->name,
							      event->description, event, type });
	}
}

void event_names_for_each(const struct pmus *pmus, event_visitor *visit, void *argument)
{
	generic_events_for_each(visit, argument);
	vec_for_each(pmu, &pmus->all) {
		if (pmu->kind != PMU_SHARED)
			visit_sysfs_events(pmu, pmu->kind == PMU_CORE && !pmus_are_hybrid(pmus),
					   visit, argument);
	}
	for (size_t type = 0; type < pmus->core_count; type++)
		visit_vendor_events(pmus, type, visit, argument);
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

	/* A name that contains the wanted one ranks like one that is two edits away. */
	if (distance > 2 && strlen(near->wanted) > 3 && strcasestr(name->name, near->wanted))
		distance = 2;
	if (distance < near->distance) {
		forget_names(near);
		near->distance = distance;
	}
	for (size_t i = 0; i < near->count; i++) {
		if (!strcmp(near->names[i], name->name))
			return;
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
