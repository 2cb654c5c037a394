/* SPDX-License-Identifier: GPL-2.0 */
/* arm64 has had TASK_SIZE_MAX since 5.11, and vm_flags became read-only in 6.3. */
#ifndef PMC_COMPAT_MM_H
#define PMC_COMPAT_MM_H

#include <linux/mm.h>

#include "lacks.h"

#ifndef TASK_SIZE_MAX
#define TASK_SIZE_MAX TASK_SIZE
#endif

#ifdef PMC_LACKS_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#endif
