/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A 32-bit x86 program that takes 50 page faults in touch_pages. */
	.text
	.globl _start
_start:
	call	touch_pages
	mov	$1, %eax /* exit */
	xor	%ebx, %ebx
	int	$0x80

	.type touch_pages, @function
touch_pages:
	mov	$pages, %eax
	mov	$50, %ecx
1:	movb	$1, (%eax)
	add	$4096, %eax
	loop	1b
	ret
	.size touch_pages, . - touch_pages

	.bss
	.balign 4096
pages:	.skip 50 * 4096

	.section .note.GNU-stack, "", @progbits
