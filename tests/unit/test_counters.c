// SPDX-License-Identifier: GPL-2.0-or-later
/* Event names, on a sysfs fixture of a hybrid machine whose CPU numbers have gaps. */
#include <ftw.h>
#include <linux/perf_event.h>

#include "pmu/counters.h"
#include "pmu/meter_spec.h"
#include "unit.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define CORE_TYPE 4
#define ATOM_TYPE 10
#define CPUS 12

/* PMUs are ordered by name. */
enum {
	ATOM,
	CORE
};

static const char *const hybrid_files[][2] = {
	{ "cpu_core/type", "4" },
	{ "cpu_core/cpus", "0-1,4" },
	{ "cpu_core/format/event", "config:0-7,32-35" },
	{ "cpu_core/format/umask", "config:8-15" },
	{ "cpu_core/format/inv", "config:23" },
	{ "cpu_core/format/ldlat", "config1:0-15" },
	{ "cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
	{ "cpu_core/events/mem-stores", "event=0xcd,umask=0x2" },
	{ "cpu_atom/type", "10" },
	{ "cpu_atom/cpus", "8-9,11" },
	{ "cpu_atom/format/event", "config:0-7" },
	{ "cpu_atom/format/umask", "config:8-15" },
	{ "cpu_atom/events/mem-stores", "event=0xd0,umask=0x6" },
	{ "msr/type", "12" },
	{ "msr/format/event", "config:0-63" },
	{ "msr/events/aperf", "event=0x01" },
	{ "arm_cmn_0/type", "13" },
	{ "arm_cmn_0/cpumask", "0" },
	{ "arm_cmn_0/events/hnf_cache_miss", "config=1" },
	{ "arm_spe_0/type", "14" },
	{ "arm_spe_0/cpumask", "0-1" },
	{ "ali_drw_21000/type", "15" },
	{ "ali_drw_21000/cpumask", "0" },
	{ "ali_drw_21000/events/ticks", "config=1" },
	{ "ali_drw_2a080/type", "16" },
	{ "ali_drw_2a080/cpumask", "0" },
	{ "uncore_imc_1/type", "21" },
	{ "uncore_imc_1/cpumask", "0" },
	{ "uncore_imc_1/events/reads", "config=0x304" },
	{ "uncore_imc_1/events/reads.scale", "0.25" },
	{ "uncore_imc_1/events/reads.unit", "MiB" },
	{ "uncore_imc_1/events/ticks", "config=0xff" },
	{ "uncore_imc_1/events/depth", "config=2" },
	{ "uncore_imc_1/events/depth.snapshot", "1" },
	{ "uncore_imc_10/type", "22" },
	{ "uncore_imc_10/cpumask", "0" },
	{ "uncore_imc_10/events/reads", "config=0x304" },
	{ "uncore_imc_10/events/reads.scale", "0.25" },
	{ "uncore_imc_10/events/reads.unit", "MiB" },
	{ "uncore_imc_free_running_0/type", "23" },
	{ "uncore_imc_free_running_0/cpumask", "0" },
};

struct fixture {
	struct pmus pmus;
	counter_specs specs;
	struct error err;
	char root[32];
};

static void fixture_init(struct fixture *f)
{
	*f = (struct fixture){ .root = "/tmp/pmc-sysfs.XXXXXX" };
	CU_ASSERT_PTR_NOT_NULL(mkdtemp(f->root));
	for (size_t i = 0; i < ARRAY_SIZE(hybrid_files); i++) {
		auto_free char *path = alloc_printf("%s/sys/bus/event_source/devices/%s", f->root,
						    hybrid_files[i][0]);
		auto_free char *folder = alloc_string(path);
		auto_fclose FILE *file = NULL;

		*strrchr(folder, '/') = '\0';
		file_make_folders(folder, &f->err);
		file = fopen(path, "we");
		CU_ASSERT(file && fprintf(file, "%s\n", hybrid_files[i][1]) > 0);
	}
	pmus_init(&f->pmus, f->root);
}

static int remove_entry(const char *path, const struct stat *status maybe_unused,
			int kind maybe_unused, struct FTW *place maybe_unused)
{
	return remove(path);
}

static void fixture_fini(struct fixture *f)
{
	nftw(f->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	counters_fini(&f->specs);
	pmus_fini(&f->pmus);
}

#define FIXTURE(f)                                                                                 \
	scoped(fixture_fini) struct fixture f;                                                     \
	fixture_init(&(f))

/* The specs of @list, which must have @count events; blank ones if it does not. */
static const struct counter_spec *parse(struct fixture *f, const char *list, size_t count)
{
	counters_fini(&f->specs);
	if (counters_parse(&f->pmus, list, &f->specs, &f->err) < 0)
		fprintf(stderr, "%s\n", f->err.message);
	ASSERT_U64(f->specs.count, count);
	while (f->specs.count < count)
		vec_push(&f->specs, (struct counter_spec){ .name = alloc_string("") });
	return f->specs.items;
}

static bool refuses(struct fixture *f, const char *list, const char *words)
{
	counters_fini(&f->specs);
	if (counters_parse(&f->pmus, list, &f->specs, &f->err) == 0)
		return false;
	if (!strstr(f->err.message, words))
		fprintf(stderr, "%s\n", f->err.message);
	return strstr(f->err.message, words);
}

static void generic_names_have_the_kernels_numbers(void)
{
	FIXTURE(f);
	const struct counter_spec *specs = parse(&f, "cpu-cycles,LLC-store-misses,faults", 3);

	ASSERT_U64(specs[0].events[0].type, PERF_TYPE_HARDWARE);
	ASSERT_U64(specs[0].events[0].config, PERF_COUNT_HW_CPU_CYCLES);
	ASSERT_U64(specs[1].events[0].type, PERF_TYPE_HW_CACHE);
	ASSERT_U64(specs[1].events[0].config, 0x10102);
	ASSERT_U64(specs[2].events[0].type, PERF_TYPE_SOFTWARE);
	ASSERT_U64(specs[2].events[0].config, PERF_COUNT_SW_PAGE_FAULTS);
}

static void modifiers_and_periods_apply_and_names_stay_as_typed(void)
{
	FIXTURE(f);
	const struct counter_spec *specs = parse(
		&f, "cycles:k, page-faults/period=1/u,branches:u/freq=99/,r1c2/name=uops/", 4);

	ASSERT_U64(specs[0].flags, COUNTER_EXCLUDE_USER | COUNTER_EXCLUDE_HV);
	CU_ASSERT_STRING_EQUAL(specs[1].name, "page-faults/period=1/u");
	ASSERT_U64(specs[1].period, 1);
	ASSERT_U64(specs[1].flags, COUNTER_EXCLUDE_KERNEL | COUNTER_EXCLUDE_HV);
	ASSERT_U64(specs[2].period, 99);
	ASSERT_U64(specs[2].flags, specs[1].flags | COUNTER_FREQUENCY);
	CU_ASSERT_STRING_EQUAL(specs[3].name, "uops");
}

static void a_group_is_a_list_that_shares_its_modifiers(void)
{
	FIXTURE(f);
	const struct counter_spec *specs =
		parse(&f, "{cycles,cpu_core/event=1,inv/}:Su,{branches}:S,cs", 4);

	CU_ASSERT_STRING_EQUAL(specs[0].name, "cycles:u");
	CU_ASSERT(specs[1].flags & COUNTER_EXCLUDE_KERNEL);
	CU_ASSERT_STRING_EQUAL(specs[2].name, "branches");
	ASSERT_U64(specs[3].flags, 0);
}

static void terms_go_to_the_bits_of_their_format(void)
{
	FIXTURE(f);
	const struct counter_spec *specs = parse(
		&f, "cpu_core/event=0x3c0,umask=2,inv,period=7/,cpu_core/mem-loads,ldlat=30/,aperf",
		3);

	ASSERT_U64(specs[0].events[CORE].config, 0x3008002c0);
	ASSERT_U64(specs[0].period, 7);
	ASSERT_U64(specs[1].events[CORE].config, 0x1cd);
	ASSERT_U64(specs[1].events[CORE].config1, 30);
	ASSERT_U64(specs[2].events[ATOM].type, 12);
	CU_ASSERT(refuses(&f, "cpu_atom/event=0x100/", "8 bits"));
}

static void each_core_opens_an_event_on_its_own_pmu(void)
{
	static const uint32_t none = TYPE_ABSENT;
	static const uint32_t types[CPUS] = { CORE_TYPE, CORE_TYPE, none, none,
					      CORE_TYPE, none,	    none, none,
					      ATOM_TYPE, ATOM_TYPE, none, ATOM_TYPE };
	FIXTURE(f);
	const struct counter_spec *specs = parse(&f, "mem-stores,r00c0,cpu/event=0xc0/", 3);

	for (size_t i = 0; i < 3; i++) {
		for (uint32_t cpu = 0; cpu < CPUS; cpu++)
			ASSERT_U64(counter_on_cpu(&f.pmus, &specs[i], cpu).type, types[cpu]);
	}
	ASSERT_U64(counter_on_cpu(&f.pmus, specs, 4).config, 0x2cd);
	ASSERT_U64(counter_on_cpu(&f.pmus, specs, 11).config, 0x6d0);
}

static void an_event_that_a_core_lacks_is_absent_there(void)
{
	FIXTURE(f);
	const struct counter_spec *specs = parse(&f, "mem-loads,cpu_atom/cycles/", 2);

	ASSERT_U64(specs[0].events[CORE].type, CORE_TYPE);
	ASSERT_U64(specs[0].events[ATOM].type, TYPE_ABSENT);
	ASSERT_U64(specs[1].events[CORE].type, TYPE_ABSENT);
	ASSERT_U64(specs[1].events[ATOM].type, PERF_TYPE_HARDWARE);
}

/* Intel's manual gives event 0xd1 and mask 0x01. The library is told to assume that processor. */
static void libpfm_names_are_encoded(void)
{
	FIXTURE(f);
	const struct counter_spec *specs;

	setenv("LIBPFM_FORCE_PMU", "skl", true);
	specs = parse(&f, "MEM_LOAD_RETIRED:L1_HIT:u,mem_load_retired.l1_hit", 2);
	ASSERT_U64(specs[0].events[CORE].config & 0xffff, 0x01d1);
	CU_ASSERT(specs[0].flags & COUNTER_EXCLUDE_KERNEL);
	ASSERT_U64(specs[1].events[CORE].config, specs[0].events[CORE].config);
	CU_ASSERT(refuses(&f, "MEM_LOAD_RETIRED:L9_HIT", "invalid"));
}

/* The types of the boxes that @event covers, with a bit for each. */
static uint64_t boxes_of(struct fixture *f, const char *event)
{
	const struct meter_spec *meter = parse(f, event, 1)->meter;
	uint64_t types = 0;

	for (size_t i = 0; meter && i < meter->box_count; i++)
		types |= 1ULL << meter->boxes[i].event.type;
	return types;
}

static void an_uncore_event_covers_the_boxes_of_its_kind(void)
{
	FIXTURE(f);

	ASSERT_U64(boxes_of(&f, "uncore_imc/config=4/"), 1 << 21 | 1 << 22);
	ASSERT_U64(boxes_of(&f, "imc/config=4/"), 1 << 21 | 1 << 22);
	ASSERT_U64(boxes_of(&f, "uncore_imc_1/config=4/"), 1 << 21);
	ASSERT_U64(boxes_of(&f, "uncore_imc*/reads/"), 1 << 21 | 1 << 22);
	ASSERT_U64(boxes_of(&f, "reads"), 1 << 21 | 1 << 22);
	ASSERT_U64(boxes_of(&f, "ali_drw/config=1/"), 1 << 15 | 1 << 16);
	ASSERT_U64(boxes_of(&f, "hnf_cache_miss"), 1 << 13);
	ASSERT_U64(boxes_of(&f, "msr/aperf/"), 0);
}

static void an_uncore_event_that_would_mislead_is_refused(void)
{
	FIXTURE(f);

	CU_ASSERT(refuses(&f, "ticks", "cannot be summed"));
	CU_ASSERT(refuses(&f, "uncore_imc/reads/u", "modifiers"));
	CU_ASSERT(refuses(&f, "uncore_imc/reads,period=9/", "period"));
	CU_ASSERT(refuses(&f, "uncore_imc/depth/", "a level"));
	CU_ASSERT(refuses(&f, "uncore_imc/writes/", "no event or term 'writes'"));
	CU_ASSERT(refuses(&f, "arm_spe_0/config=1/", "perf record -e arm_spe_0/config=1/"));
	CU_ASSERT(refuses(&f, "power/energy-pkg/", "this machine lacks"));
	CU_ASSERT(refuses(&f, "UNC_M_CAS_COUNT:RD", "as sysfs has it"));
}

static void a_malformed_list_says_what_is_wrong(void)
{
	FIXTURE(f);

	CU_ASSERT(refuses(&f, "cycles,", "empty"));
	CU_ASSERT(refuses(&f, "{cycles,cs", "closing '}'"));
	CU_ASSERT(refuses(&f, "cycles/period=5", "closing '/'"));
	CU_ASSERT(refuses(&f, "cycles/period=0/", "above 0"));
	CU_ASSERT(refuses(&f, "cycles:z", "unknown modifier"));
	CU_ASSERT(refuses(&f, "cs,cs", "twice"));
	CU_ASSERT(refuses(&f, "cpu_core/mem-stor/", "no event or term 'mem-stor'"));
	CU_ASSERT(refuses(&f, "mem-store", "cpu_atom/mem-stores/ or cpu_core/mem-stores/"));
}

UNIT_MAIN(TEST(libpfm_names_are_encoded), TEST(generic_names_have_the_kernels_numbers),
	  TEST(modifiers_and_periods_apply_and_names_stay_as_typed),
	  TEST(a_group_is_a_list_that_shares_its_modifiers),
	  TEST(terms_go_to_the_bits_of_their_format), TEST(each_core_opens_an_event_on_its_own_pmu),
	  TEST(an_event_that_a_core_lacks_is_absent_there),
	  TEST(an_uncore_event_covers_the_boxes_of_its_kind),
	  TEST(an_uncore_event_that_would_mislead_is_refused),
	  TEST(a_malformed_list_says_what_is_wrong))
