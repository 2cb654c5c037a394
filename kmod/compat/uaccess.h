/* SPDX-License-Identifier: GPL-2.0 */
/* Before 6.11, arm64's unsafe_get_user() is the generic one, which checks each address again. */
#ifndef PMC_COMPAT_UACCESS_H
#define PMC_COMPAT_UACCESS_H

#include <linux/uaccess.h>

#include "lacks.h"

#ifdef PMC_LACKS_ARM_USER_ACCESS
#define pmc_unsafe_get_user(value, pointer, label)                                                 \
	do {                                                                                       \
		int error = 0;                                                                     \
                                                                                                   \
		__raw_get_user(value, pointer, error);                                             \
		if (unlikely(error))                                                               \
			goto label;                                                                \
	} while (0)
#else
#define pmc_unsafe_get_user unsafe_get_user
#endif

#endif
