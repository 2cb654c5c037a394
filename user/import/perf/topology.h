/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_TOPOLOGY_H
#define IMPORT_PERF_TOPOLOGY_H

/* The features that describe the CPUs, read into the catalog. perf writes them in this order. */

#include "import/perf/file.h"

void perf_topology_read_cpu_count(struct perf_file *file, struct bytes bytes);
void perf_topology_read_siblings(struct perf_file *file, struct bytes bytes);
void perf_topology_read_nodes(struct perf_file *file, struct bytes bytes);
void perf_topology_read_caches(struct perf_file *file, struct bytes bytes);
void perf_topology_read_core_types(struct perf_file *file, struct bytes bytes);

#endif
