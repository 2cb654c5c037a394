// SPDX-License-Identifier: GPL-2.0-or-later
#include <ftw.h>

#include "machine/machine.h"
#include "unit.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define CPU "sys/devices/system/cpu/"

static void put(const char *root, const char *text, const char *name)
{
	auto_free char *path = alloc_printf("%s/%s", root, name);
	auto_free char *folder = alloc_string(path);
	auto_fclose FILE *file = NULL;
	struct error err;

	*strrchr(folder, '/') = '\0';
	CU_ASSERT_EQUAL(file_make_folders(folder, &err), 0);
	file = fopen(path, "we");
	CU_ASSERT(file && fprintf(file, "%s\n", text) > 0);
}

static void put_cpu(const char *root, int cpu, const char *siblings, const char *cache)
{
	const char *const files[][2] = {
		{ "topology/thread_siblings_list", siblings }, { "cache/index0/level", "1" },
		{ "cache/index0/shared_cpu_list", siblings },  { "cache/index1/level", "3" },
		{ "cache/index1/shared_cpu_list", cache },
	};

	for (size_t i = 0; i < (cache ? ARRAY_SIZE(files) : 1); i++) {
		auto_free char *name = alloc_printf(CPU "cpu%d/%s", cpu, files[i][0]);

		put(root, files[i][1], name);
	}
}

static int remove_entry(const char *path, const struct stat *status maybe_unused,
			int type maybe_unused, struct FTW *place maybe_unused)
{
	return remove(path);
}

/* CPUs 3 and 6 are offline. Node 0 has two caches; node 2's CPUs describe none. */
static void describe_fixture(struct catalog *catalog)
{
	char root[] = P_tmpdir "/pmc-machine.XXXXXX";

	CU_ASSERT_PTR_NOT_NULL(mkdtemp(root));
	put(root, "0-2,4-5,7-8", CPU "online");
	put_cpu(root, 0, "0,4", "0-1,4");
	put_cpu(root, 4, "0,4", "0-1,4");
	put_cpu(root, 1, "1", "0-1,4");
	put_cpu(root, 2, "2,5", "2,5");
	put_cpu(root, 5, "2,5", "2,5");
	put_cpu(root, 7, "7", NULL);
	put_cpu(root, 8, "8", NULL);
	put(root, "0,2", "sys/devices/system/node/online");
	put(root, "0-2,4-5", "sys/devices/system/node/node0/cpulist");
	put(root, "7-8", "sys/devices/system/node/node2/cpulist");
	put(root, "0-2,4-5", "sys/bus/event_source/devices/cpu_core/cpus");
	put(root, "7-8", "sys/bus/event_source/devices/cpu_atom/cpus");
	put(root, "4", "sys/bus/event_source/devices/cpu_core/type");
	put(root, "10", "sys/bus/event_source/devices/cpu_atom/type");
	put(root, "aarch64", "proc/sys/kernel/arch");
	put(root, "CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n\nCPU part\t: 0xd05",
	    "proc/cpuinfo");
	catalog_init(catalog);
	machine_describe(root, catalog);
	CU_ASSERT_EQUAL(nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

static void the_topology_classes_each_migration(void)
{
	scoped(catalog_fini) struct catalog catalog;

	describe_fixture(&catalog);
	ASSERT_U64(catalog_migration(&catalog, 4, 0), MIGRATION_SMT);
	ASSERT_U64(catalog_migration(&catalog, 4, 1), MIGRATION_CACHE);
	ASSERT_U64(catalog_migration(&catalog, 1, 5), MIGRATION_NODE);
	ASSERT_U64(catalog_migration(&catalog, 7, 8), MIGRATION_NODE);
	ASSERT_U64(catalog_migration(&catalog, 5, 7), MIGRATION_REMOTE);
	ASSERT_U64(catalog_migration(&catalog, 2, 3), MIGRATION_UNKNOWN);
}

static void each_cpu_of_a_hybrid_machine_has_its_type(void)
{
	scoped(catalog_fini) struct catalog catalog;

	describe_fixture(&catalog);
	CU_ASSERT_STRING_EQUAL(catalog_text(&catalog, catalog.cpus.items[5].core_type), "cpu_core");
	CU_ASSERT_STRING_EQUAL(catalog_text(&catalog, catalog.cpus.items[7].core_type), "cpu_atom");
	ASSERT_U64(catalog.cpus.items[6].core_type, 0);
}

static void an_arm_cpu_is_named_by_its_first_core(void)
{
	scoped(catalog_fini) struct catalog catalog;

	describe_fixture(&catalog);
	ASSERT_U64(catalog.code.arch, ARCH_ARM64);
	CU_ASSERT_STRING_EQUAL(facts_get(&catalog.facts, FACT_CPU_MODEL),
			       "Arm implementer 0x41 part 0xd0c");
}

UNIT_MAIN(TEST(the_topology_classes_each_migration),
	  TEST(each_cpu_of_a_hybrid_machine_has_its_type),
	  TEST(an_arm_cpu_is_named_by_its_first_core))
