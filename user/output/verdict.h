/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_VERDICT_H
#define OUTPUT_VERDICT_H

#include "analyse/compare/gate.h"

/* A gate's verdict and its blame in words, to be freed. */
char *verdict_text(const struct gate *gate, const struct matching *matching);

#endif
