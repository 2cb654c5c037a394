/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_READER_H
#define STORE_READER_H

#include "model/source.h"

/* What store/writer.h writes. Samples have their run-time PC only under wants_named. */
extern const struct source_format recording_format;

#endif
