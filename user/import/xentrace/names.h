/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_XENTRACE_NAMES_H
#define IMPORT_XENTRACE_NAMES_H

/* The names and arguments of Xen's trace events. */

#include "import/xentrace/records.h"

#define XEN_TEXT_SIZE 256

struct xen_event_type {
	uint32_t code;
	const char *name;

	/*
	 * "TYPE:label ...", or NULL. Types: u, d and x are a word, unsigned, signed and hexadecimal;
	 * X is two words; v is domain << 16 | vCPU, and r the reverse; p is a word for each.
	 */
	const char *arguments;
};

/* NULL for a code that is not known. */
const struct xen_event_type *xen_event_type(uint32_t code);

/* @type may be NULL. Words that do not fit its arguments are shown in hexadecimal. */
void xen_describe(const struct xen_record *record, const struct xen_event_type *type,
		  char out[XEN_TEXT_SIZE]);

#endif
