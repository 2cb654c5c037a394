// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

static bool hang;
module_param(hang, bool, 0);

static int __init warning_init(void)
{
	preempt_disable();
	while (READ_ONCE(hang))
		cpu_relax();
	preempt_enable();
	WARN_ON(1);
	return 0;
}
module_init(warning_init);

MODULE_DESCRIPTION("Warns or hangs, for the tests that pmc-vm notices");
MODULE_LICENSE("GPL");
