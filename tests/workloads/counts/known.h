/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef KNOWN_H
#define KNOWN_H

/* Functions in assembly, so that their instructions can be counted by hand. */

#define FUNCTION(name, body)                                                                       \
	__asm__(".text\n.globl " #name "\n.type " #name ", %function\n" #name ":\n"                \
		".cfi_startproc\n" body "\nret\n.cfi_endproc\n.size " #name ", . - " #name)

#ifndef EXTRA
#define EXTRA ""
#endif

/* A spin takes 2 instructions a loop, a touch 4 a page, and each 1 more to return. */
#ifdef __aarch64__
#define SPIN "1: " EXTRA "\nsubs x0, x0, 1\nb.ne 1b"
#define TOUCH "1: subs x1, x1, 1\nstr x1, [x0]\nadd x0, x0, 4096\nb.ne 1b"
#define FILL "1: strb wzr, [x0], 1\nsubs x1, x1, 1\nb.ne 1b"
#else
#define SPIN "1: " EXTRA "\ndec %rdi\njnz 1b"
#define TOUCH "1: dec %rsi\nmov %rsi, (%rdi)\nlea 4096(%rdi), %rdi\njnz 1b"
#define FILL "mov %rsi, %rcx\nrep stosb"
#endif

#endif
