/* SPDX-License-Identifier: GPL-2.0-or-later */
/* x86-64 functions without CFI. Each calls its argument. */
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

	.text

/* Leaves its caller's frame pointer in place. */
FUNCTION(bare_frameless)
	push	%rbx
	sub	$32, %rsp
	call	*%rdi
	add	$32, %rsp
	pop	%rbx
	ret
END(bare_frameless)

FUNCTION(bare_clobbers_rbp)
	push	%rbp
	mov	$12345, %ebp
	call	*%rdi
	pop	%rbp
	ret
END(bare_clobbers_rbp)

/* Only rbx knows where its frame ends, and its caller's frame pointer is still in place. */
FUNCTION(bare_opaque)
	push	%rbx
	mov	%rsp, %rbx
	and	$-64, %rsp
	call	*%rdi
	mov	%rbx, %rsp
	pop	%rbx
	ret
END(bare_opaque)

	.section .note.GNU-stack, "", @progbits
