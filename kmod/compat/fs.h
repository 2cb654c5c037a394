/* SPDX-License-Identifier: GPL-2.0 */
/* In recent kernels a kernel thread has an empty root directory, and must borrow init's. */
#ifndef PMC_COMPAT_FS_H
#define PMC_COMPAT_FS_H

#include <linux/fs.h>
#include <linux/fs_struct.h>

#ifndef scoped_with_init_fs
#define scoped_with_init_fs()
#endif

/* For a kernel thread: open @path as process 1 sees it. */
static inline struct file *pmc_open_as_init(const char *path, int flags)
{
	struct file *file = ERR_PTR(-ENOENT);

	scoped_with_init_fs()
		file = filp_open(path, flags, 0);
	return file;
}

#endif
