/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef RUNTIMES_LISTING_H
#define RUNTIMES_LISTING_H

/* Writes a jitdump, as a JIT compiler does. Records reach the file when it is flushed. */

#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../stacks/probe.h"

#ifdef __x86_64__
#define MACHINE EM_X86_64
#else
#define MACHINE EM_AARCH64
#endif

static inline void dump_put(FILE *dump, const void *data, size_t size)
{
	CHECK(fwrite(data, size, 1, dump) == 1);
}

/* @folder ends in a slash, or is empty. */
static inline FILE *dump_open(const char *folder)
{
	char path[64];
	FILE *dump;

	snprintf(path, sizeof(path), "%sjit-%d.dump", folder, getpid());
	CHECK(dump = fopen(path, "w+"));
	dump_put(dump, (uint32_t[10]){ 0x4a695444, 1, 40, MACHINE, 0, getpid() }, 40);
	CHECK(!fflush(dump));
	CHECK(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) != MAP_FAILED);
	return dump;
}

static inline void dump_begin(FILE *dump, uint32_t type, size_t size)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	dump_put(dump, (uint32_t[]){ type, 16 + size }, 8);
	dump_put(dump, &(uint64_t){ now.tv_sec * 1000000000ULL + now.tv_nsec }, 8);
}

static inline void dump_load(FILE *dump, const char *name, const void *code, size_t size)
{
	dump_begin(dump, 0, 40 + strlen(name) + 1 + size);
	dump_put(dump, (uint64_t[]){ 0, (uintptr_t)code, (uintptr_t)code, size, 0 }, 40);
	dump_put(dump, name, strlen(name) + 1);
	dump_put(dump, code, size);
}

static inline void dump_move(FILE *dump, const void *from, const void *to, size_t size)
{
	dump_begin(dump, 1, 48);
	dump_put(dump, (uint64_t[]){ 0, (uintptr_t)to, (uintptr_t)from, (uintptr_t)to, size, 0 },
		 48);
}

/* All of the function that is loaded next has this line. */
static inline void dump_line(FILE *dump, const void *code, const char *file, uint32_t line)
{
	dump_begin(dump, 2, 32 + strlen(file) + 1);
	dump_put(dump, (uint64_t[]){ (uintptr_t)code, 1, (uintptr_t)code, line }, 32);
	dump_put(dump, file, strlen(file) + 1);
}

#endif
