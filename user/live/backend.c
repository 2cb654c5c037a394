// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/backend.h"

#include "live/module/device.h"
#include "live/perf/session.h"

const struct backend *backend_choose(enum backend_choice choice)
{
	if (choice == BACKEND_MODULE || (choice == BACKEND_AUTO && device_is_loaded()))
		return &module_backend;
	return perf_backend_choose();
}

const struct backend *backend_of_raw(const void *magic)
{
	const struct backend *const all[] = { &module_backend, &perf_cpus_backend,
					      &perf_tasks_backend };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (!memcmp(magic, all[i]->raw_magic, RAW_MAGIC_SIZE))
			return all[i];
	}
	return NULL;
}
