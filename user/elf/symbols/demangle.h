/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_DEMANGLE_H
#define ELF_SYMBOLS_DEMANGLE_H

#include "util/base.h"

/*
 * The readable form of a C++ or Rust name, to be freed; NULL when @name is readable as it is.
 * C++ names keep their parameters, which tell overloads apart, and lose their return type.
 */
char *demangle(const char *name);

#endif
