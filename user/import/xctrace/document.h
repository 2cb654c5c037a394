/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_XCTRACE_DOCUMENT_H
#define IMPORT_XCTRACE_DOCUMENT_H

/* One XML document of an export, through expat. */

#include "import/xctrace/contents.h"

/* What the documents so far have held. */
struct xc_export {
	struct xc_tables tables;
	struct xc_contents contents;
	uint32_t other_schema; /* the name of a table that was skipped */
};

/* Add the document in @stream to @export. Fails with ENOTSUP if the build has no expat. */
int xc_read_document(struct xc_export *export, struct stream *stream, struct error *err);

#endif
