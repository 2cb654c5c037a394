// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/kernel/modules.h"
#include "unit.h"
#include "util/scope.h"

static bool is_at(const char *file_name, const char *expected)
{
	auto_free char *path = kernel_modules_path(
		"kernel/arch/x86/kvm/kvm-amd.ko.xz: kernel/arch/x86/kvm/kvm.ko.xz kernel/ccp.ko.xz\n"
		"kernel/arch/x86/kvm/kvm.ko.xz: kernel/virt/lib/irqbypass.ko.xz\n"
		"top.ko:\n"
		"/opt/own/my_mod.ko:",
		"/m/", file_name);

	return !strcmp(path ?: "nowhere", expected);
}

static void a_module_is_found_in_modules_dep_by_its_own_line(void)
{
	CU_ASSERT(is_at("kvm_amd.ko", "/m/kernel/arch/x86/kvm/kvm-amd.ko.xz"));
	CU_ASSERT(is_at("kvm.ko", "/m/kernel/arch/x86/kvm/kvm.ko.xz"));
	CU_ASSERT(is_at("top.ko", "/m/top.ko"));
	CU_ASSERT(is_at("my_mod.ko", "/opt/own/my_mod.ko"));
	CU_ASSERT(is_at("ccp.ko", "nowhere"));
	CU_ASSERT(is_at("amd.ko", "nowhere"));
}

UNIT_MAIN(TEST(a_module_is_found_in_modules_dep_by_its_own_line))
