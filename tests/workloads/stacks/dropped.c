// SPDX-License-Identifier: GPL-2.0-or-later
/* --gc-sections drops the first function. Its entry in .debug_frame then covers the live code. */
void dropped(void);

void dropped(void)
{
	__asm__ volatile(".skip 0x8000");
}

/* Without live code, the file's debug sections would go too. */
static __attribute__((constructor)) void kept(void)
{
	__asm__ volatile("");
}
