/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_DEVICE_H
#define LIVE_MODULE_DEVICE_H

/*
 * The backend on pmcsample.ko, and the only folder that knows its ABI (include/pmcsample.h).
 * device.c drives /dev/pmcsample, and ring.c drains its buffers. setup.c asks it for a session, and
 * explains a refusal. decode_relay.c makes events of the records, with decode_stack.c for their
 * stacks and decode_tally.c for those of an emulator's plugin.
 */

#include "live/backend.h"
#include "pmcsample.h"

extern const struct backend module_backend;

bool device_is_loaded(void);

/* Whether the module that answered with @info can be used. */
int device_check_abi(const struct pmcsample_info *info, struct error *err);

#endif
