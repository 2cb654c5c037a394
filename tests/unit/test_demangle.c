// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/demangle.h"
#include "unit.h"
#include "util/alloc.h"
#include "util/scope.h"

static bool reads_as(const char *name, const char *expected)
{
	auto_free char *readable = demangle(name);

	if (readable && !strcmp(readable, expected))
		return true;
	fprintf(stderr, "%s reads as %s\n", name, readable ? readable : "itself");
	return false;
}

static bool stays(const char *name)
{
	auto_free char *readable = demangle(name);

	return !readable;
}

static void cxx_names_keep_parameters_and_suffixes(void)
{
	CU_ASSERT(reads_as("_ZN2ns4workEi", "ns::work(int)"));
	CU_ASSERT(reads_as("__ZN2ns4workEi", "ns::work(int)"));
	CU_ASSERT(reads_as("_Z5twiceIiET_S0_", "twice<int>(int)"));
	CU_ASSERT(reads_as("_Z4workv.cold", "work() [clone .cold]"));
	CU_ASSERT(reads_as("_Znwm@plt", "operator new(unsigned long)@plt"));
}

static void both_rust_manglings_are_read_without_their_hash(void)
{
	CU_ASSERT(reads_as("_ZN4core3fmt5write17h7d0ebd26afb1a225E", "core::fmt::write"));
	CU_ASSERT(reads_as("_ZN4core3fmt5write17h7d0ebd26afb1a225E.llvm.123", "core::fmt::write"));
	CU_ASSERT(reads_as("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"));
}

static void rust_escapes_in_an_imported_name_are_decoded(void)
{
	CU_ASSERT(reads_as("_$LT$a..B$LT$T$GT$$u20$as$u20$c..D$GT$::next::hf9c9d8b5165416db",
			   "<a::B<T> as c::D>::next"));
	CU_ASSERT(
		reads_as("f$LP$$RF$x$C$$BP$y$RP$$SP$$u0a$$::h0123456789abcdef", "f(&x,*y)@$u0a$$"));
}

static void other_names_stay_as_they_are(void)
{
	CU_ASSERT(stays("main"));
	CU_ASSERT(stays("i"));
	CU_ASSERT(stays("_Reset"));
	CU_ASSERT(stays("_Z"));
	CU_ASSERT(stays("Outer$LT$Inner::hash"));
}

static void a_name_that_would_expand_to_gigabytes_stays_as_it_is(void)
{
	auto_free char *name = alloc_string("_Z1f1A1BIS_S_E");

	for (const char *last = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *last; last++) {
		auto_free char *shorter = name;

		name = alloc_printf("%sS0_IS%c_S%c_E", shorter, *last, *last);
	}
	CU_ASSERT(reads_as("_Z1f1A1BIS_S_ES0_IS1_S1_E", "f(A, B<A, A>, B<B<A, A>, B<A, A> >)"));
	CU_ASSERT(stays(name));
}

UNIT_MAIN(TEST(cxx_names_keep_parameters_and_suffixes),
	  TEST(both_rust_manglings_are_read_without_their_hash),
	  TEST(rust_escapes_in_an_imported_name_are_decoded), TEST(other_names_stay_as_they_are),
	  TEST(a_name_that_would_expand_to_gigabytes_stays_as_it_is))
