/* SPDX-License-Identifier: GPL-2.0 */
/* A module's memory became an array of regions in 6.4. */
#ifndef PMC_COMPAT_MODULE_H
#define PMC_COMPAT_MODULE_H

#include <linux/module.h>
#include <linux/range.h>

#include "lacks.h"

/* The addresses of a module's init code or of its lasting code. The end is exclusive. */
static inline struct range pmc_module_text(const struct module *module, bool of_init)
{
#ifdef PMC_LACKS_MODULE_MEM
	const struct module_layout *text = of_init ? &module->init_layout : &module->core_layout;
	unsigned long size = text->text_size;
#else
	const struct module_memory *text = &module->mem[of_init ? MOD_INIT_TEXT : MOD_TEXT];
	unsigned long size = text->size;
#endif

	return (struct range){ (unsigned long)text->base, (unsigned long)text->base + size };
}

#endif
