// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/text_copy.h"

#include <fcntl.h>
#include <stdio.h>

#include "elf/locate/process_files.h"
#include "util/alloc.h"
#include "util/bytes.h"
#include "util/file.h"
#include "util/scope.h"

#define BLOCK_SIZE 4096
#define MAX_BLOCKS 256 /* that are compared */

static enum text_match compare_block(int memory, uint64_t address, const uint8_t *text, size_t size)
{
	static const uint8_t zeros[BLOCK_SIZE];
	uint8_t block[BLOCK_SIZE];

	if (pread(memory, block, size, (off_t)address) != (ssize_t)size ||
	    !memcmp(block, zeros, size))
		return TEXT_UNKNOWN;
	return memcmp(block, text, size) ? TEXT_DIFFERENT : TEXT_SAME;
}

static enum text_match compare_memory(int32_t pid, const struct image *image,
				      const struct area *area)
{
	auto_free char *path = alloc_printf("/proc/%d/mem", pid);
	auto_close int memory = open(path, O_RDONLY | O_CLOEXEC);
	enum text_match worst = TEXT_UNKNOWN;
	GElf_Phdr code;

	for (int i = 0; memory >= 0 && gelf_getphdr(image->elf, i, &code); i++) {
		uint64_t start = MAX(area->start - area->bias, code.p_offset);
		uint64_t end = MIN(MIN(area->end - area->bias, code.p_offset + code.p_filesz),
				   image->size);
		uint64_t stride = ((end - start) / BLOCK_SIZE / MAX_BLOCKS + 1) * BLOCK_SIZE;

		if (code.p_type != PT_LOAD || !(code.p_flags & PF_X))
			continue;
		for (uint64_t at = start; at < end && worst != TEXT_DIFFERENT; at += stride) {
			enum text_match match =
				compare_block(memory, at + area->bias, image->data + at,
					      MIN(end - at, BLOCK_SIZE));

			worst = MAX(worst, match);
		}
	}
	return worst;
}

/* Whether @address is mapped from no file, or from one without a name, as a memfd is. */
static bool has_no_file(int32_t pid, uint64_t address)
{
	auto_free char *path = alloc_printf("/proc/%d/maps", pid);
	auto_free char *line = NULL;
	FILE *maps = fopen(path, "re");
	bool is_found = false;
	size_t size = 0;

	if (!maps)
		return false;
	while (!is_found && getline(&line, &size, maps) > 0) {
		char *dash;

		is_found = strtoull(line, &dash, 16) <= address &&
			   address < strtoull(dash + 1, NULL, 16);
	}
	fclose(maps);
	return is_found && (!strchr(line, '/') || strstr(line, DELETED_SUFFIX));
}

enum text_match text_copy_compare(int32_t pid, uint64_t mapped_ns, const struct image *image,
				  const struct area *area)
{
	enum text_match match = compare_memory(pid, image, area);

	/* By now an exec or a dlopen() may have put a file there, or the pid may be another's. */
	if (match == TEXT_UNKNOWN || !has_no_file(pid, area->start) ||
	    !process_is_same(pid, mapped_ns))
		return TEXT_UNKNOWN;
	return match;
}

bool text_copy_area(const struct image *image, uint64_t slide, uint64_t page, struct area *out)
{
	GElf_Phdr code;

	if (!segment_of_type(image->elf, PT_LOAD, PF_X, &code))
		return false;
	*out = (struct area){ .start = slide + code.p_vaddr / page * page,
			      .end = slide + roundup(code.p_vaddr + code.p_filesz, page),
			      .bias = slide + code.p_vaddr - code.p_offset };
	return out->start < out->end;
}

/* Whether @file is called @needed, perhaps with more of its version, as libz.so.1.2 is libz.so.1. */
static bool has_name(const char *file, const char *needed)
{
	size_t length = strlen(needed);

	return !strncmp(file, needed, length) && (!file[length] || file[length] == '.');
}

bool text_copy_is_needed(const struct image *program, const char *path)
{
	const uint8_t *names = NULL;
	size_t names_size = 0;
	GElf_Phdr segment;
	GElf_Dyn entry;
	Elf_Data *data;

	if (!segment_of_type(program->elf, PT_DYNAMIC, 0, &segment))
		return false;
	data = elf_getdata_rawchunk(program->elf, (int64_t)segment.p_offset, segment.p_filesz,
				    ELF_T_DYN);
	for (int i = 0; !names && gelf_getdyn(data, i, &entry); i++) {
		if (entry.d_tag == DT_STRTAB)
			names = image_bytes_at(program, entry.d_un.d_ptr, &names_size);
	}
	for (int i = 0; names && gelf_getdyn(data, i, &entry); i++) {
		struct bytes name = bytes_over(names, names_size);

		if (entry.d_tag == DT_NEEDED && bytes_take(&name, entry.d_un.d_val) &&
		    has_name(file_base_name(path), file_base_name(bytes_string(&name))))
			return true;
	}
	return false;
}
