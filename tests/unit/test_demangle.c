// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/demangle.h"
#include "unit.h"
#include "util/alloc.h"
#include "util/scope.h"
#include "util/vec.h"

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

/* "sr" has two grammars, and a parser must try both. The readings are c++filt's. */
static void dependent_names_are_read_as_clang_and_gcc_mangle_them(void)
{
	CU_ASSERT(reads_as("_Z1fIiENSt9enable_ifIXsr4testIT_EE5valueEvE4typeES1_", "f<int>(int)"));
	CU_ASSERT(reads_as("_Z1fIiENSt9enable_ifIXsr4testIT_E5valueEvE4typeEi", "f<int>(int)"));
	CU_ASSERT(reads_as("_Z1fIJicEENSt9enable_ifIXsr4testIDpT_EE5valueEvE4typeEi",
			   "f<int, char>(int)"));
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

/* As rustc 1.95 mangles them, and as the rustc-demangle in its standard library reads them. */
static void rust_names_read_as_in_a_backtrace(void)
{
	static const char *const cases[][2] = {
		{ "_RINvCs6GmmlP4bgsG_1r1aKAh1_h2_EKTh3_EKRAan1_a4_EEB2_",
		  "r::a::<{[1, 2]}, {(3,)}, {&[-1, 4]}>" },
		{ "_RINvCs6GmmlP4bgsG_1r1nKl0_Kb0_Kce9_Ko7_EB2_", "r::n::<0, false, 'é', 7>" },
		{ "_RINvCs6GmmlP4bgsG_1r1nKln5_Kb1_Kc27_Koffffffffffffffffffffffffffffffff_EB2_",
		  "r::n::<-5, true, '\\'', 0xffffffffffffffffffffffffffffffff>" },
		{ "_RINvCs6GmmlP4bgsG_1r1pKVNtB2_1PS1xh1_1ysn2_EKVNtNtB2_1E1AUKVNtBK_1BTh3_b1_EEB2_",
		  "r::p::<{r::P { x: 1, y: -2 }}, {r::E::A}, {r::E::B(3, true)}>" },
		{ "_RINvCs6GmmlP4bgsG_1r1sKRe6122620ae69db1_EB2_", "r::s::<\"a\\\"b\\n東\">" },
		{ "_RINvCs6GmmlP4bgsG_1r1tDG_INtNtNtCsgEmfK2I1SDS_4core3ops8function2FnTRL0_hEEp6OutputRL0_hNtNtBu_6marker4SendEL_EB2_",
		  "r::t::<dyn for<'a> core::ops::function::Fn<(&'a u8,), Output = &'a u8> + core::marker::Send>" },
		{ "_RINvCs6GmmlP4bgsG_1r1tDNtNtNtNtCsgEmfK2I1SDS_4core4iter6traits8iterator8Iteratorp4ItemTfEEL_EB2_",
		  "r::t::<dyn core::iter::traits::iterator::Iterator<Item = (f32,)>>" },
		{ "_RINvCs6GmmlP4bgsG_1r1tFG0_K8C_unwindRL1_eQL0_SuEuEB2_",
		  "r::t::<for<'a, 'b> extern \"C-unwind\" fn(&'a str, &'b mut [()])>" },
		{ "_RINvCs6GmmlP4bgsG_1r1tFUKCOhvEzEB2_",
		  "r::t::<unsafe extern \"C\" fn(*mut u8, ...) -> !>" },
		{ "_RINvCs6GmmlP4bgsG_1ru19gre__wna1ln619cmotbNCNvB2_4main0EB2_",
		  "r::größe_東京::<r::main::{closure#0}>" },
		{ "_RNCNvCs6GmmlP4bgsG_1r4mains_0B3_", "r::main::{closure#1}" },
		{ "_RNvXCs6GmmlP4bgsG_1rTQAhj3_PhFhEhENtB2_2Tr1mB2_",
		  "<(&mut [u8; 3], *const u8, fn(u8) -> u8) as r::Tr>::m" },
		{ "_RINvCs6GmmlP4bgsG_1r1aKAh1_h2_EKTh3_EKRAan1_a4_EEB2_.llvm.8C3F21",
		  "r::a::<{[1, 2]}, {(3,)}, {&[-1, 4]}>" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CU_ASSERT(reads_as(cases[i][0], cases[i][1]));
}

/* To be freed. */
static char *repeated(const char *head, const char *middle, size_t count, const char *tail)
{
	byte_vec text = { 0 };

	vec_append(&text, head, strlen(head));
	while (count--)
		vec_append(&text, middle, strlen(middle));
	vec_append(&text, tail, strlen(tail) + 1);
	return (char *)text.items;
}

static void a_list_of_thousands_of_arguments_is_shown_whole(void)
{
	auto_free char *name = repeated("_Z1fI4listIJ", "i", 5000, "EEEvRT_");
	auto_free char *list = repeated("list<", "int, ", 4999, "int>");
	auto_free char *expected = alloc_printf("f<%s >(%s&)", list, list);

	CU_ASSERT(reads_as(name, expected));
}

static bool is_abridged_to(const char *name, const char *outline)
{
	auto_free char *readable = demangle(name);

	return readable && !strncmp(readable, outline, strlen(outline)) &&
	       strlen(readable) == strlen(outline) + strlen(" [#12345678]");
}

static void no_nesting_overflows_the_stack(void)
{
	auto_free char *pointers = repeated("_ZN2ns1fE", "P", 200000, "i");
	auto_free char *unfinished = repeated("_Z1f", "F", 200000, "");
	auto_free char *rereads = repeated("_ZN1Acv", "T_I", 100, "i");
	auto_free char *rust = repeated("_R", "I", 200000, "");

	CU_ASSERT(is_abridged_to(pointers, "ns::f(...)"));
	CU_ASSERT(stays(unfinished));
	CU_ASSERT(stays(rereads));
	CU_ASSERT(stays(rust));
	CU_ASSERT(stays("_RNvB_1a"));
}

static void other_names_stay_as_they_are(void)
{
	CU_ASSERT(stays("main"));
	CU_ASSERT(stays("i"));
	CU_ASSERT(stays("_Reset"));
	CU_ASSERT(stays("_Z"));
	CU_ASSERT(stays("Outer$LT$Inner::hash"));
}

static void a_name_that_would_expand_to_gigabytes_is_abridged(void)
{
	auto_free char *name = alloc_string("_Z1f1A1BIS_S_E");

	for (const char *last = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *last; last++) {
		auto_free char *shorter = name;

		name = alloc_printf("%sS0_IS%c_S%c_E", shorter, *last, *last);
	}
	CU_ASSERT(reads_as("_Z1f1A1BIS_S_ES0_IS1_S1_E", "f(A, B<A, A>, B<B<A, A>, B<A, A> >)"));
	CU_ASSERT(is_abridged_to(name, "f(...)"));
}

UNIT_MAIN(TEST(cxx_names_keep_parameters_and_suffixes),
	  TEST(both_rust_manglings_are_read_without_their_hash),
	  TEST(rust_escapes_in_an_imported_name_are_decoded), TEST(other_names_stay_as_they_are),
	  TEST(dependent_names_are_read_as_clang_and_gcc_mangle_them),
	  TEST(rust_names_read_as_in_a_backtrace),
	  TEST(a_list_of_thousands_of_arguments_is_shown_whole),
	  TEST(no_nesting_overflows_the_stack),
	  TEST(a_name_that_would_expand_to_gigabytes_is_abridged))
