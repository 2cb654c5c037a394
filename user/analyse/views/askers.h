/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_ASKERS_H
#define ANALYSE_VIEWS_ASKERS_H

/* Every wait ends in the scheduler, and most pass through the C library. Neither asked for it. */

#include "analyse/views/functions.h"

/*
 * The part of @stack that ends in the function which asked: the innermost user function that is not
 * a language's runtime, or else the innermost of the kernel's that is not the scheduler.
 */
uint32_t asking_stack(struct functions *functions, uint32_t stack);

#endif
