/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_LIBIBERTY_H
#define ELF_SYMBOLS_LIBIBERTY_H

/* libiberty would declare these again. */
#define HAVE_DECL_BASENAME 1
#undef ARRAY_SIZE
#include <demangle.h>

#endif
