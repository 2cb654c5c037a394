/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbols as assembly has them. Each stretch is 16 bytes. It is never run. */
	.text
	.globl _start, __internal, sized, unsized
	.weak public
	.type sized, %function
	.type __internal, %function
	.type public, %function
	.type local_alias, %function
	.type inner, %function
	.balign 16
_start:
	.skip 16
sized:
	.skip 16
	.size sized, 16
	.skip 16 /* belongs to nothing */
__internal:
public:
local_alias:
	.skip 16
label:
	.skip 16
inner:
	.skip 16
	.size inner, 16
	.skip 16
	.size __internal, 64
	.size public, 64
	.size local_alias, 64
unsized:
	.skip 16
	.cfi_startproc /* a function whose symbol is gone */
	.skip 16
	.cfi_endproc
	.section .note.GNU-stack, "", %progbits
