/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_HIT_BINARIES_H
#define CMD_HIT_BINARIES_H

#include "cmd/reader.h"

/* Read the input, and add to @out each binary with a frame in a selected stack, by path. */
int read_hit_binaries(struct reader *reader, id_vec *out, struct error *err);

#endif
