// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/encoding.h"

#include <dirent.h>

#include "model/event.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

static void for_each_file(const char *folder, void (*visit)(void *argument, const char *name),
			  void *argument)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			visit(argument, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

struct pmu_scan {
	struct pmus *pmus;
	const char *folder;
};

static void add_pmu(void *argument, const char *name)
{
	struct pmu_scan *scan = argument;
	auto_free char *type = file_read_text("%s/%s/type", scan->folder, name);
	auto_free char *cpus = file_read_text("%s/%s/cpus", scan->folder, name);
	auto_free char *shared = file_read_text("%s/%s/cpumask", scan->folder, name);
	struct pmu pmu = { .kind = shared ? PMU_SHARED : PMU_OTHER };
	uint64_t number;

	if (!type || !parse_u64(type, &number))
		return;
	if ((cpus || !strcmp(name, "cpu")) && scan->pmus->core_count < MAX_CORE_TYPES) {
		pmu.kind = PMU_CORE;
		scan->pmus->core_count++;
	}
	if (cpus && !parse_number_list(cpus, MAX_CPUS, &pmu.cpus))
		pmu.cpus.count = 0;
	pmu.type = number;
	pmu.name = alloc_string(name);
	pmu.folder = alloc_printf("%s/%s", scan->folder, name);
	vec_push(&scan->pmus->all, pmu);
}

static int compare_pmus(const void *left, const void *right)
{
	const struct pmu *a = left, *b = right;

	return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

void pmus_init(struct pmus *pmus, const char *root)
{
	auto_free char *folder = alloc_printf("%s/sys/bus/event_source/devices", root);

	*pmus = (struct pmus){ 0 };
	for_each_file(folder, add_pmu, &(struct pmu_scan){ pmus, folder });
	vec_sort(&pmus->all, compare_pmus);
}

void pmus_fini(struct pmus *pmus)
{
	vec_for_each(pmu, &pmus->all) {
		free(pmu->name);
		free(pmu->folder);
		vec_fini(&pmu->cpus);
	}
	vec_fini(&pmus->all);
}

const struct pmu *pmus_find(const struct pmus *pmus, const char *name)
{
	vec_for_each(pmu, &pmus->all) {
		if (!strcmp(pmu->name, name))
			return pmu;
	}
	return NULL;
}

int pmus_core_type_of(const struct pmus *pmus, uint32_t cpu)
{
	if (!pmus_are_hybrid(pmus))
		return 0;
	for (size_t type = 0; type < pmus->core_count; type++) {
		vec_for_each(own, &pmus->all.items[type].cpus) {
			if (*own == cpu)
				return (int)type;
		}
	}
	return -1;
}

struct event_visit {
	void (*visit)(void *argument, const char *name);
	void *argument;
};

static void visit_event_file(void *argument, const char *name)
{
	const struct event_visit *visit = argument;

	/* NAME.scale, NAME.unit and the like only describe an event. */
	if (!strchr(name, '.'))
		visit->visit(visit->argument, name);
}

void pmu_for_each_event(const struct pmu *pmu, void (*visit)(void *argument, const char *name),
			void *argument)
{
	auto_free char *folder = alloc_printf("%s/events", pmu->folder);

	for_each_file(folder, visit_event_file, &(struct event_visit){ visit, argument });
}

static char *read_entry(const struct pmu *pmu, const char *part, const char *name)
{
	return strpbrk(name, "./") ? NULL : file_read_text("%s/%s/%s", pmu->folder, part, name);
}

bool pmu_has_event(const struct pmu *pmu, const char *name)
{
	auto_free char *terms = read_entry(pmu, "events", name);

	return terms != NULL;
}

static __u64 *config_word(struct pmcsample_event *event, const char *name)
{
	if (!strcmp(name, "config"))
		return &event->config;
	if (!strcmp(name, "config1"))
		return &event->config1;
	return strcmp(name, "config2") ? NULL : &event->config2;
}

/* Spread @value over the bits that a format such as "config:0-7,32-35" names. */
static int place_bits(char *format, const char *term, uint64_t value, struct pmcsample_event *event,
		      struct error *err)
{
	__u64 *word = config_word(event, strsep(&format, ":"));
	auto_vec id_vec bits = { 0 };

	if (!word || !format || !parse_number_list(format, 64, &bits))
		return fail(err, EINVAL, "the term '%s' has a format that is not supported", term);
	vec_for_each(bit, &bits) {
		*word = (*word & ~(1ULL << *bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	if (value)
		return fail(err, EINVAL, "the value of '%s' is too large: it has %zu bits", term,
			    bits.count);
	return 0;
}

static int encode_field(const struct pmu *pmu, char *term, struct pmcsample_event *event,
			struct error *err)
{
	const char *name = strsep(&term, "=");
	auto_free char *format = read_entry(pmu, "format", name);
	__u64 *word = config_word(event, name);
	uint64_t value = 1;

	if (term && !parse_u64(term, &value))
		return fail(err, EINVAL, "'%s' needs a number, not '%s'", name, term);
	if (format)
		return place_bits(format, name, value, event, err);
	if (!word && name[0] == 'r' && parse_hex(name + 1, &value))
		word = &event->config;
	if (!word)
		return fail(err, ENOENT,
			    "%s has no event or term '%s': see its events and format in %s",
			    pmu->name, name, pmu->folder);
	*word = value;
	return 0;
}

/* The terms of a named event. One whose value is "?" is for the user to give. */
static int encode_named(const struct pmu *pmu, char *terms, struct pmcsample_event *event,
			struct error *err)
{
	for (char *term; (term = strsep(&terms, ","));) {
		if (!strchr(term, '?') && encode_field(pmu, term, event, err) < 0)
			return error_result(err);
	}
	return 0;
}

int pmu_encode(const struct pmu *pmu, const char *terms, struct pmcsample_event *event,
	       struct error *err)
{
	auto_free char *copy = alloc_string(terms);
	char *rest = copy;

	*event = (struct pmcsample_event){ .type = pmu->type };
	for (char *term; (term = strsep(&rest, ","));) {
		auto_free char *named = read_entry(pmu, "events", term);
		int result = named ? encode_named(pmu, named, event, err) :
				     encode_field(pmu, term, event, err);

		if (result < 0)
			return result;
	}
	return 0;
}
