/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_EXPORT_TIMED_H
#define CMD_EXPORT_TIMED_H

/*
 * The formats of export that keep the times of events, and so cannot be made from a profile. Each
 * reads the open @reader, and adds to @cautions what it also puts in its file. @event may be NULL.
 */

#include "cmd/reader.h"

typedef int timed_export(struct reader *reader, const char *event, warning_vec *cautions,
			 struct error *err);

timed_export export_trace, export_script, export_firefox;

#endif
