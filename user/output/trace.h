/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TRACE_H
#define OUTPUT_TRACE_H

/* A timeline for Perfetto, written while the input is read. docs/scheduling.md has its tracks. */

#include <stdio.h>

#include "analyse/ledger/filter.h"
#include "analyse/views/functions.h"

struct trace_writer;

/* All three must outlive it. */
struct trace_writer *trace_writer_new(FILE *out, struct functions *functions,
				      struct filter *filter);
void trace_writer_free(struct trace_writer *writer);

/* It takes tagged events. */
struct sink *trace_writer_sink(struct trace_writer *writer);

/*
 * Complete the document. Its own cautions are added to @cautions, and all go in its metadata. False,
 * with nothing written, if the input has no times to show.
 */
bool trace_writer_finish(struct trace_writer *writer, warning_vec *cautions);

#endif
