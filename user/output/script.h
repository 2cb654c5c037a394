/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_SCRIPT_H
#define OUTPUT_SCRIPT_H

/* Samples in the text of "perf script -F +pid", which most flame graph tools read. */

#include <stdio.h>

#include "analyse/views/sample_stream.h"

/* Zero it, and set the first two. */
struct script_writer {
	FILE *out;
	struct functions *functions;
	bool lacks_times; /* some sample had none */

	/* Private. */
	struct strings texts;
	id_vec text_of_frame;
};

void script_writer_fini(struct script_writer *writer);

/* For a struct sample_client. */
void script_write_sample(void *script_writer, const struct timed_sample *sample);

/* As comments, which readers skip. */
void script_write_cautions(struct script_writer *writer, const warning_vec *cautions);

#endif
