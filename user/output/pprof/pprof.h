/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_PPROF_PPROF_H
#define OUTPUT_PPROF_PPROF_H

#include <stdio.h>

#include "analyse/views/measure.h"

/*
 * Write the profile of @shown as a gzipped pprof profile, with samples and every valid counter as
 * sample types; @shown is the default one. The profile must keep stacks and CPUs. @cautions
 * become comments.
 */
void pprof_write(FILE *out, const struct measure *shown, const warning_vec *cautions);

#endif
