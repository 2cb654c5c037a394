// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/budget.h"

void budget_overrun(struct budget *budget)
{
	void (*exhausted)(void *argument) = budget->exhausted;

	budget->exhausted = NULL;
	exhausted(budget->argument);
}

const char *budget_main_cost(const struct budget *budget)
{
	static const char *const names[COST_KIND_COUNT] = {
		[COST_EVENTS] = "events",
		[COST_THREADS] = "threads",
		[COST_NAMES] = "names",
		[COST_STACKS] = "stack frames",
		[COST_OWNERS] = "combinations of stack, thread, CPU, domain and region",
		[COST_ROWS] = "rows",
		[COST_RUNS] = "runs",
	};
	size_t most = 0;

	for (size_t kind = 1; kind < COST_KIND_COUNT; kind++) {
		if (budget->spent[kind] > budget->spent[most])
			most = kind;
	}
	return names[most];
}
