// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * For the stepper: runs x86-64 code in the shapes that HotSpot or V8 generates, from a memfd that a
 * jitdump lists. The program's name says which, to the unwinder too. Function N calls only function
 * N + 1, perhaps through a stub, and the stack is full of old return addresses.
 */
#include <sys/stat.h>

#include "listing.h"

#define FUNCTION(name)                                                                             \
	".balign 64, 0xcc\n" name ":\n"                                                            \
	".pushsection .data.listed, \"aw\"\n"                                                      \
	".quad " name " - begin, 8f - " name "\n"                                                  \
	"7: .asciz \"" name "\"\n"                                                                 \
	".skip 32 - (. - 7b)\n"                                                                    \
	".popsection\n"
#define END "8:\n"

/* clang-format off */
__asm__(".pushsection .data.listed, \"aw\"; listed: .popsection\n"
	".pushsection .rodata; .balign 64; begin:\n"

	/* Compiled, with a frame pointer. It calls the interpreter through an adapter. */
	FUNCTION("jvm1")
	"push %rbp; mov %rsp,%rbp; push %rbx; push %r13; sub $0x40,%rsp\n"
	"call adapter2\n"
	"add $0x40,%rsp; pop %r13; pop %rbx; pop %rbp; ret\n" END
	FUNCTION("adapter2")
	"pop %rax; mov %rsp,%r13; sub $0x10,%rsp; push %rax; lea jvm2(%rip),%rcx; jmp *%rcx\n" END
	/* Interpreted: its entry, an invoke bytecode, a return entry, and a return bytecode. */
	FUNCTION("jvm2")
	"pop %rax; push $0; push $0; push %rax; push %rbp; mov %rsp,%rbp; push %r13; push $0\n"
	"lea 1f(%rip),%rax; push %rax; mov %rsp,%r10; xor %ebx,%ebx; jmp *(%r10,%rbx,8)\n"
	"1: lea jvm3(%rip),%rax; push %rax; mov %rsp,%rbx; lea 2f(%rip),%rdx; push %rdx\n"
	"lea 8(%rsp),%r13; mov %r13,-0x10(%rbp); jmp *(%rbx)\n"
	"2: mov -0x10(%rbp),%rsp; movq $0,-0x10(%rbp)\n"
	"lea 3f(%rip),%rax; push %rax; mov %rsp,%r10; xor %ebx,%ebx; jmp *(%r10,%rbx,8)\n"
	"3: xor %edx,%edx; mov -8(%rbp),%rbx; leave; pop %r13; mov %rbx,%rsp; jmp *%r13\n" END
	/* Compiled without a frame pointer: one leaves the register alone, and one uses it. */
	FUNCTION("jvm3")
	"sub $0x38,%rsp; mov %rbp,0x30(%rsp); xor %r13d,%r13d; call jvm4\n"
	"add $0x30,%rsp; pop %rbp; ret\n" END
	FUNCTION("jvm4")
	"push %rbp; sub $0x40,%rsp; mov $5,%ebp; call vtable5; add $0x40,%rsp; pop %rbp; ret\n" END
	FUNCTION("vtable5")
	"lea jvm5(%rip),%rax; jmp *%rax\n" END
	/* A leaf, which sets its frame pointer in two steps. */
	FUNCTION("jvm5")
	"sub $0x18,%rsp; mov %rbp,0x10(%rsp); mov %rsp,%rbp; add $0x10,%rbp\n"
	"add $0x10,%rsp; pop %rbp; ret\n" END

	FUNCTION("js1")
	"push %rbp; mov %rsp,%rbp; push %rbx; push %r12; push %r13; push %r15; mov %rsp,%r13\n"
	"sub $0x40,%rsp; push $1; push $2; call js2\n"
	"add $0x40,%rsp; pop %r15; pop %r13; pop %r12; pop %rbx; mov %rbp,%rsp; pop %rbp; ret\n" END
	/* Baseline: a builtin makes its frame. It pops a varying number of arguments. */
	FUNCTION("js2")
	"mov $0x10,%ebx; movabs $0x1122334455,%r12; call maker3\n"
	"lea 1f(%rip),%rcx; call *%rcx; mov $2,%ebx; lea 2f(%rip),%r10; jmp *%r10\n"
	"2: mov %rbp,%rsp; pop %rbp; pop %rcx; lea (%rsp,%rbx,8),%rsp; push %rcx; ret\n" END
	FUNCTION("maker3")
	"nop; pop %r15; push %rbp; mov %rsp,%rbp; push %rsi; push %rdi\n"
	"push %r15; mov 0x10(%r13),%rax; ret\n" END
	/* A bytecode's handler has no frame, and jumps on. */
	FUNCTION("handler3")
	"1: lea js3(%rip),%rcx; jmp *%rcx\n" END
	/* Optimised: it pops its one argument. */
	FUNCTION("js3")
	"push %rbp; mov %rsp,%rbp; sub $0x40,%rsp; push $1; call js4; mov %rbp,%rsp; pop %rbp; ret\n" END
	FUNCTION("js4")
	"push %rbp; mov %rsp,%rbp; sub $0x20,%rsp; mov %rbp,%rsp; pop %rbp; ret $8\n" END

	"end: .popsection\n"
	".pushsection .data.listed; .quad 0, 0; .popsection");
/* clang-format on */

extern const char begin[], end[], jvm1[], js1[];
extern const struct {
	uint64_t offset, size;
	char name[32];
} listed[];

static FRAME void litter(int depth)
{
	if (depth)
		litter(depth - 1);
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	int fd = memfd_create("code", 0);
	char *code;
	FILE *dump;

	CHECK(argc && write(fd, begin, end - begin) > 0 && !mkdir("dumps", 0700));
	code = mmap(NULL, end - begin, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
	CHECK(code != MAP_FAILED);
	dump = dump_open("dumps/");
	for (int i = 0; listed[i].size; i++)
		dump_load(dump, listed[i].name, code + listed[i].offset, listed[i].size);
	CHECK(!fflush(dump));
	litter(100);
	TELL_STEPPER();
	((void (*)(void))(code + ((strstr(argv[0], "libjvm") ? jvm1 : js1) - begin)))();
	TELL_STEPPER();
	return 0;
}
