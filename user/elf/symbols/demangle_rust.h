/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_DEMANGLE_RUST_H
#define ELF_SYMBOLS_DEMANGLE_RUST_H

/*
 * Rust's two manglings, shown as its own backtraces show them: without hashes, or suffixes such as
 * ".llvm.123". libiberty knows neither the escapes beyond ASCII nor constants beyond numbers.
 */

#include "elf/symbols/demangled.h"

/* "_ZN...17h0123456789abcdefE". Also "a..b::h0123456789abcdef", as a C++ demangler leaves that. */
bool demangle_rust_legacy(const char *name, struct demangled *out);

/* "_R...". */
bool demangle_rust_v0(const char *name, struct demangled *out);

#endif
