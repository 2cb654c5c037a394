// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/backend.h"

#include "live/module/device.h"

const struct backend *backend_choose(void)
{
	return &module_backend;
}
