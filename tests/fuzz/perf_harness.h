/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TESTS_FUZZ_PERF_HARNESS_H
#define TESTS_FUZZ_PERF_HARNESS_H

#include "model/source.h"

/* Read @data as @format, as dump would, and abort on an event that breaks the model's rules. */
void fuzz_import(const struct source_format *format, const uint8_t *data, size_t size);

#endif
