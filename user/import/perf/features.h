/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_FEATURES_H
#define IMPORT_PERF_FEATURES_H

/* What a file says about its events, its binaries and its machine. Damage here stops nothing. */

#include "import/perf/records.h"

bool perf_feature_is_used(uint64_t feature);

/* Take in the section of @feature, which is below FEATURE_BITS. */
void perf_feature_read(struct perf_file *file, uint64_t feature, struct bytes bytes);

/* Take in @record if it is one of those that describe the recording. Fails only past a limit. */
int perf_description_read(struct perf_file *file, const struct perf_record *record,
			  struct error *err);

/* The build id that the file lists for @path, or NULL. */
const struct build_id *perf_file_build_id(const struct perf_file *file, const char *path);

#endif
