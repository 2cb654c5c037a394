// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"

#include <CUnit/TestRun.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *skip_reason;

void unit_skip(const char *why)
{
	skip_reason = why;
}

void unit_check_u64(uint64_t actual, uint64_t expected, const char *what, const char *file,
		    unsigned int line)
{
	char message[512];

	snprintf(message, sizeof(message), "%s is %" PRIu64 ", not %" PRIu64, what, actual,
		 expected);
	CU_assertImplementation(actual == expected, line, message, file, "", CU_FALSE);
}

static bool is_selected(const char *name, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (strstr(name, argv[i]))
			return true;
	}
	return argc < 2;
}

static bool passes(CU_pSuite suite, const struct unit_test *test)
{
	skip_reason = NULL;
	CU_run_test(suite, CU_add_test(suite, test->name, test->run));
	for (CU_pFailureRecord at = CU_get_failure_list(); at; at = at->pNext)
		printf("  %s:%u: %s\n", at->strFileName, at->uiLineNumber, at->strCondition);
	if (!CU_get_number_of_failures() && skip_reason) {
		printf("skip %s: %s\n", test->name, skip_reason);
		return true;
	}
	if (!CU_get_number_of_asserts())
		printf("  the test asserts nothing\n");
	if (CU_get_number_of_failures() || !CU_get_number_of_asserts()) {
		printf("FAIL %s\n", test->name);
		return false;
	}
	printf("ok %s\n", test->name);
	return true;
}

int unit_main(const struct unit_test *tests, size_t count, int argc, char **argv)
{
	bool all_passed = true;
	CU_pSuite suite;

	setvbuf(stdout, NULL, _IOLBF, 0);
	if (CU_initialize_registry() != CUE_SUCCESS)
		return 1;
	suite = CU_add_suite(argv[0], NULL, NULL);
	for (size_t i = 0; i < count; i++) {
		if (is_selected(tests[i].name, argc, argv))
			all_passed &= passes(suite, &tests[i]);
	}
	CU_cleanup_registry();
	return !all_passed;
}
