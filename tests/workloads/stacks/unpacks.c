// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * unpacks FILE...: loads each FILE into anonymous memory as a packer's stub would, and calls its entry
 * point with faults(). It then stays until the end of its input. A FILE must need no relocations.
 * With -DMEMFD the text goes into a memfd, as with UPX 5.
 */
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "faults.h"

static void make_executable(char *start, size_t size)
{
#ifdef MEMFD
	int file = memfd_create("text", 0);

	CHECK(write(file, start, size) == (ssize_t)size);
	CHECK(mmap(start, size, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, file, 0) == start);
	close(file);
#else
	CHECK(!mprotect(start, size, PROT_READ | PROT_EXEC));
#endif
}

static FRAME void unpack(const char *path)
{
	int file = open(path, O_RDONLY);
	char *image = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0),
	     *memory;
	const Elf64_Ehdr *header = (void *)image;
	const Elf64_Phdr *segments = (void *)(image + header->e_phoff);
	size_t base = header->e_type == ET_EXEC ? 0x400000 : 0, page = getpagesize();

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	memory = mmap((void *)base, 1 << 20, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | (base ? MAP_FIXED : 0), -1, 0);
	CHECK(memory != MAP_FAILED);
	for (const Elf64_Phdr *at = segments; at < segments + header->e_phnum; at++) {
		char *start = memory + (at->p_vaddr - base);

		if (at->p_type != PT_LOAD)
			continue;
		memcpy(start, image + at->p_offset, at->p_filesz);
		if (at->p_flags & PF_X)
			make_executable(start - at->p_vaddr % page,
					at->p_memsz + at->p_vaddr % page);
	}
	((void (*)(void (*)(void)))(memory + (header->e_entry - base)))(faults);
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		unpack(argv[i]);
	while (getchar() != EOF)
		continue;
	return 0;
}
