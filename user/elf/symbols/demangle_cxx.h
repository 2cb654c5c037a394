/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_DEMANGLE_CXX_H
#define ELF_SYMBOLS_DEMANGLE_CXX_H

#include "elf/symbols/demangled.h"

/*
 * Fill the empty @out from a C++ @name. One that is too large to show whole loses its arguments,
 * and gains a hash that keeps it apart from its namesakes: "f<...>(...) [#1a2b3c4d]".
 */
bool demangle_cxx(const char *name, struct demangled *out);

#endif
