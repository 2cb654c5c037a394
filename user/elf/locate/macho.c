// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/macho.h"

#include <dirent.h>

#include "util/alloc.h"
#include "util/bytes.h"
#include "util/scope.h"

#define MAGIC_64 0xfeedfacf
#define MAGIC_UNIVERSAL 0xcafebabe
#define MAGIC_UNIVERSAL_64 0xcafebabf
#define MAX_SLICES 32
#define CPU_X86_64 0x01000007
#define CPU_ARM64 0x0100000c
#define FILE_DSYM 10
#define COMMAND_SEGMENT_64 0x19
#define COMMAND_UUID 0x1b
#define NAME_SIZE 16
#define UUID_SIZE 16
#define SECTION_SIZE 80

static bool take_name(struct bytes *bytes, const char *wanted)
{
	const char *name = bytes_take(bytes, NAME_SIZE);

	return name && !strncmp(name, wanted, NAME_SIZE);
}

static void read_text_segment(struct bytes command, struct bytes file, struct program_text *out)
{
	out->base = bytes_u64(&command);
	bytes_take(&command, 3 * 8 + 4 * 4); /* its sizes, protections and flags */
	while (bytes_left(&command)) {
		struct bytes section = bytes_split(&command, SECTION_SIZE);
		uint64_t size;

		if (!take_name(&section, "__text") || !take_name(&section, "__TEXT"))
			continue;
		out->start = bytes_u64(&section);
		size = bytes_u64(&section);
		out->end = out->start + size;
		bytes_take(&file, bytes_u32(&section));
		out->code = bytes_take(&file, size);
		return;
	}
}

static void read_program(struct bytes file, program_text_vec *out)
{
	struct program_text text = { 0 };
	struct bytes header = file, commands;
	uint32_t magic = bytes_u32(&header), cpu = bytes_u32(&header), type, size;

	bytes_u32(&header);
	type = bytes_u32(&header);
	bytes_u32(&header);
	size = bytes_u32(&header);
	bytes_u64(&header);
	if (magic != MAGIC_64)
		return;
	text.arch = cpu == CPU_X86_64 ? ARCH_X86_64 : cpu == CPU_ARM64 ? ARCH_ARM64 : ARCH_UNKNOWN;
	for (commands = bytes_split(&header, size); bytes_left(&commands);) {
		uint32_t kind = bytes_u32(&commands);
		struct bytes command = bytes_split(&commands, (uint64_t)bytes_u32(&commands) - 8);

		if (kind == COMMAND_SEGMENT_64 && take_name(&command, "__TEXT")) {
			read_text_segment(command, file, &text);
		} else if (kind == COMMAND_UUID) {
			text.id.size = UUID_SIZE;
			bytes_copy(&command, UUID_SIZE, text.id.bytes);
		}
	}
	if (type == FILE_DSYM)
		text.code = NULL;
	if (text.start < text.end)
		vec_push(out, text);
}

void macho_read(const uint8_t *data, size_t size, program_text_vec *out)
{
	struct bytes header = bytes_over(data, size);
	uint32_t magic, count;

	header.big_endian = true;
	magic = bytes_u32(&header);
	count = bytes_u32(&header);
	if (magic != MAGIC_UNIVERSAL && magic != MAGIC_UNIVERSAL_64) {
		read_program(bytes_over(data, size), out);
		return;
	}
	for (uint32_t i = 0; i < MIN(count, MAX_SLICES) && !header.overrun; i++) {
		bool wide = magic == MAGIC_UNIVERSAL_64;
		struct bytes file = bytes_over(data, size);

		bytes_u64(&header); /* the CPU, which the program repeats */
		bytes_take(&file, wide ? bytes_u64(&header) : bytes_u32(&header));
		read_program(bytes_split(&file, wide ? bytes_u64(&header) : bytes_u32(&header)),
			     out);
		bytes_take(&header, wide ? 8 : 4);
	}
}

char *macho_resolve_bundle(const char *path)
{
	auto_free char *inner = alloc_printf("%s/Contents/Resources/DWARF", path);
	DIR *folder = opendir(inner);
	char *file = NULL;

	for (const struct dirent *entry; folder && !file && (entry = readdir(folder));) {
		if (entry->d_name[0] != '.')
			file = alloc_printf("%s/%s", inner, entry->d_name);
	}
	if (folder)
		closedir(folder);
	return file ? file : alloc_string(path);
}
