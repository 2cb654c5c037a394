// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/moved_text.h"

#include <string.h>

#include "elf/locate/process_files.h"
#include "elf/locate/text_copy.h"
#include "util/alloc.h"
#include "util/scope.h"

static bool maps_file_of(const struct maps_line *line, const struct mapping *file)
{
	return line->map.inode == file->inode && line->map.device == file->device;
}

static struct image *open_image(int32_t pid, const struct mapping *file)
{
	auto_free char *path = alloc_string(file->path);
	char *suffix = strstr(path, DELETED_SUFFIX);
	auto_close int fd = -1;
	struct stat status;

	if (suffix)
		*suffix = '\0';
	fd = process_file_open(&(struct other_roots){ 0 }, pid, file, path, &status);
	return fd < 0 ? NULL : image_map(fd, status.st_size, NULL);
}

/* For memory that may not be read: whether @line fills the gap that @text of @file would leave. */
static bool fills_gap(const struct maps_line lines[3], const struct mapping *file,
		      const struct area *text)
{
	const struct maps_line *before = &lines[0], *after = &lines[2];
	const struct mapping *copy = &lines[1].map;
	bool follows_text = maps_file_of(before, file) && before->is_executable &&
			    before->map.end == copy->start;
	bool precedes_text = after->is_executable && after->map.start == copy->end;

	return maps_file_of(after, file) && (copy->start == text->start || follows_text) &&
	       (copy->end == text->end || precedes_text);
}

static bool holds_text(int32_t pid, const struct maps_line lines[3], const struct mapping *file,
		       const struct image *image, uint64_t slide, struct mapping *out)
{
	struct area text, part;
	enum text_match match;

	if (!text_copy_area(image, slide, getpagesize(), &text))
		return false;
	part = (struct area){ .start = MAX(text.start, lines[1].map.start),
			      .end = MIN(text.end, lines[1].map.end),
			      .bias = text.bias };
	if (part.start >= part.end)
		return false;
	*out = *file;
	out->start = part.start;
	out->end = part.end;
	out->file_offset = part.start - part.bias;
	match = text_copy_compare(pid, 0, image, &part);
	return match == TEXT_SAME || (match == TEXT_UNKNOWN && fills_gap(lines, file, &text));
}

/* Segments may share a page of the file, so each that @file could be is tried. */
static bool find_in(int32_t pid, const struct maps_line lines[3], const struct mapping *file,
		    struct mapping *out)
{
	uint64_t page = getpagesize();
	struct image *image;
	bool found = false;
	GElf_Phdr segment;

	if (!file->inode || *file->path != '/' || maps_file_of(&lines[1], file))
		return false;
	image = open_image(pid, file);
	for (int i = 0; image && !found && gelf_getphdr(image->elf, i, &segment); i++) {
		uint64_t slide =
			file->start - file->file_offset - (segment.p_vaddr - segment.p_offset);

		found = segment.p_type == PT_LOAD &&
			file->file_offset >= segment.p_offset / page * page &&
			file->file_offset < segment.p_offset + segment.p_filesz &&
			holds_text(pid, lines, file, image, slide, out);
	}
	image_free(image);
	return found;
}

bool moved_text_find(int32_t pid, const struct maps_line *before, const struct maps_line *line,
		     const struct maps_line *after, struct mapping *out)
{
	const struct maps_line lines[] = { *before, *line, *after };

	/* A memfd, and a file of hugetlbfs that is used so, show as deleted. */
	if (line->map.inode && !strstr(line->map.path, DELETED_SUFFIX))
		return false;
	return find_in(pid, lines, &after->map, out) || find_in(pid, lines, &before->map, out);
}
