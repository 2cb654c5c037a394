/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_EXPORT_H
#define CMD_EXPORT_H

/* What the formats of the export command share. */

#include "analyse/views/flame.h"
#include "analyse/compare/matching.h"
#include "cmd/reader.h"

struct export_format;

struct export
{
	struct reader reader;
	struct reader base_reader;
	const struct export_format *format;
	const char *event;
	const char *base;
	struct flame_options flame;

	/* Set by export_read(). */
	struct profile *profile;
	struct measure measure; /* what --event and --states ask for */
	struct matching matching; /* with --base */
	text_vec cautions; /* printed at the end */
	u64_vec run_times, on_cpu_times;
};

/* Read the input into a profile with stacks. */
int export_read(struct export *export, struct profile_options options, struct error *err);

/* Fails unless -o names a folder for @what, such as "--threads split". */
int export_need_folder(const struct export *export, const char *what, struct error *err);

/* Each gets an open reader, reads it, and writes its format. */
typedef int exporter(struct export *export, struct error *err);

exporter export_folded;
exporter export_svg;
exporter export_html;
exporter export_pprof;
exporter export_trace;
exporter export_gmon;

#endif
