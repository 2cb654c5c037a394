/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_EMULATED_H
#define PMU_EMULATED_H

/*
 * The arm64 PMU that QEMU emulates counts exactly, but only its cycle counter interrupts on time.
 * The others wait for the next exception, so their samples name whatever code raises one.
 */

#include "model/warnings.h"
#include "pmu/counters.h"

/*
 * On that PMU, if instructions come first, put cycles of the same modes before them to take the
 * samples, unless there are @limit events already: a cycle is an instruction there. Returns true if
 * it did so.
 */
bool emulated_fix_trigger(const struct pmus *pmus, counter_specs *specs, size_t limit);

/* Warn of any trigger that is still late, and of events that stay at 0. */
void emulated_warn_of_triggers(const struct pmus *pmus, const counter_specs *specs,
			       warning_vec *warnings);

#endif
