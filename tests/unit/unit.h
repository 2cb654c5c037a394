/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

/*
 * A unit test file ends in UNIT_MAIN(TEST(first_claim), TEST(second_claim)). The program prints
 * "ok NAME", "skip NAME: why" or "FAIL NAME" for each test, and exits 1 if any failed.
 * Arguments select tests by a part of their name.
 */

#include <CUnit/CUnit.h>

#include "util/base.h"

struct unit_test {
	const char *name;
	void (*run)(void);
};

#define TEST(function) ((struct unit_test){ #function, function })

#define UNIT_MAIN(...)                                                                             \
	int main(int argc, char **argv)                                                            \
	{                                                                                          \
		const struct unit_test tests[] = { __VA_ARGS__ };                                  \
		return unit_main(tests, ARRAY_SIZE(tests), argc, argv);                            \
	}

int unit_main(const struct unit_test *tests, size_t count, int argc, char **argv);

/* Mark the running test as skipped; it should then return. */
void unit_skip(const char *why);

/* Like CU_ASSERT_EQUAL, but a failure shows both numbers. */
#define ASSERT_U64(actual, expected) unit_check_u64(actual, expected, #actual, __FILE__, __LINE__)

void unit_check_u64(uint64_t actual, uint64_t expected, const char *what, const char *file,
		    unsigned int line);

#endif
