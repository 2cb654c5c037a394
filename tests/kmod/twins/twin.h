/* SPDX-License-Identifier: GPL-2.0 */
/* A module that spins in the function SPIN for as many milliseconds as are written to "spin". */
#include <linux/jiffies.h>
#include <linux/module.h>

static int SPIN(const char *text, const struct kernel_param *param)
{
	unsigned long end;
	unsigned int ms;

	if (kstrtouint(text, 10, &ms))
		return -EINVAL;
	end = jiffies + msecs_to_jiffies(ms);
	while (time_before(jiffies, end))
		cpu_relax();
	return 0;
}
module_param_call(spin, SPIN, NULL, NULL, 0200);

MODULE_DESCRIPTION("One of two modules that differ only in their names");
MODULE_LICENSE("GPL");
