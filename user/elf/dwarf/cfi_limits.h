/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_CFI_LIMITS_H
#define ELF_DWARF_CFI_LIMITS_H

/*
 * libdw gives a row room for every register up to the highest that is named, and copies that for
 * each remembered state. So a few damaged bytes of CFI can make it fill gigabytes.
 */

#include "util/bytes.h"

/* Whether libdw can run @instructions in little memory. They write addresses in @address_size. */
bool cfi_is_within_limits(struct bytes instructions, size_t address_size);

#endif
