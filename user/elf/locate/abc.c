// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/abc.h"

#include <zlib.h>

#include "elf/locate/image.h"
#include "elf/locate/zip.h"
#include "util/alloc.h"
#include "util/bytes.h"
#include "util/scope.h"
#include "util/utf8.h"

#define MAGIC "PANDA\0\0"
#define DEFAULT_ENTRY "classes.abc"

/* The fields that every version's header starts with. */
#define CHECKSUM_AT 8
#define VERSION_AT 12 /* the checksum covers the bytes from here on */
#define SIZE_AT 16
#define COMMON_HEADER_SIZE 20

#define REGION_SIZE 40
#define REPLACEMENT_CHARACTER 0xfffd

static struct bytes bytes_at(const struct abc_file *file, uint64_t offset)
{
	struct bytes bytes = bytes_over(file->contents.items, file->contents.count);

	bytes_take(&bytes, offset);
	return bytes;
}

/* 0 outside the file. */
static uint32_t u32_at(const struct abc_file *file, uint64_t offset)
{
	struct bytes bytes = bytes_at(file, offset);

	return bytes_u32(&bytes);
}

static bool starts_with(int fd, const char *magic, size_t size)
{
	char head[sizeof(MAGIC)];

	return pread(fd, head, size, 0) == (ssize_t)size && !memcmp(head, magic, size);
}

bool abc_may_be_in(const char *path)
{
	struct stat status;
	auto_close int fd = open_regular(path, &status);

	return starts_with(fd, MAGIC, sizeof(MAGIC)) ||
	       starts_with(fd, ZIP_MAGIC, strlen(ZIP_MAGIC));
}

/* Make the contents the first @size bytes of the file, or all of a shorter one. */
static int read_start(struct abc_file *file, size_t size, struct error *err)
{
	struct stat status;
	const char *separator =
		stat(file->path, &status) ? strstr(file->path, ZIP_SEPARATOR) : NULL;
	auto_free char *outer = alloc_string(file->path);
	auto_close int fd = -1;
	ssize_t got;

	if (separator)
		outer[separator - file->path] = '\0';
	errno = 0;
	fd = open_regular(outer, &status);
	if (fd < 0)
		return fail(err, errno == EACCES && !stat(outer, &status) ? EACCES : ENOENT,
			    "it cannot be read");
	file->is_private = !(status.st_mode & S_IROTH);
	if (separator || starts_with(fd, ZIP_MAGIC, strlen(ZIP_MAGIC)))
		return zip_read(outer,
				separator ? separator + strlen(ZIP_SEPARATOR) : DEFAULT_ENTRY, size,
				&file->contents, err);
	size = MIN(size, (size_t)status.st_size);
	got = pread(fd, vec_reserve(&file->contents, size + 1), size, 0);
	file->contents.count = MAX(got, 0);
	return got < 0 ? fail(err, errno, "%m") : 0;
}

/* The static runtime's versions start with 0, and the dynamic one's did up to 0.0.0.3. */
static uint32_t header_size(const struct abc_file *file)
{
	uint32_t version = __builtin_bswap32(u32_at(file, VERSION_AT));

	return version >> 24 || version < 4 ? 60 : version < 6 ? 64 : 72;
}

uint32_t abc_checksum(const struct build_id *id)
{
	struct bytes bytes = bytes_over(id->bytes, id->size);

	bytes.big_endian = true;
	return bytes_u32(&bytes);
}

static int check_header(const struct abc_file *file, const struct build_id *wanted,
			struct error *err)
{
	uint32_t checksum = u32_at(file, CHECKSUM_AT), needed = abc_checksum(wanted);

	if (file->contents.count < COMMON_HEADER_SIZE ||
	    memcmp(file->contents.items, MAGIC, sizeof(MAGIC)) != 0)
		return fail(err, ENOEXEC, "it is not an .abc file");
	if (checksum != needed)
		return fail(err, ESTALE, "its checksum is %08x, but the recording needs %08x",
			    checksum, needed);
	if (u32_at(file, SIZE_AT) > MAX_ABC_SIZE)
		return fail(err, EFBIG, "it is past the limit of %zu MiB", MAX_ABC_SIZE >> 20);
	return 0;
}

static int load(struct abc_file *file, const struct build_id *wanted, struct error *err)
{
	size_t size;

	/* The header comes first, so that the wrong file costs little. */
	if (read_start(file, COMMON_HEADER_SIZE, err) < 0 || check_header(file, wanted, err) < 0)
		return error_result(err);
	size = MAX(u32_at(file, SIZE_AT), header_size(file));
	if (read_start(file, size, err) < 0)
		return error_result(err);
	if (file->contents.count < size)
		return fail(err, EBADMSG, "it is cut short, at %zu of %zu bytes",
			    file->contents.count, size);
	/* Each kind of header ends with the table of regions. */
	file->region_count = u32_at(file, header_size(file) - 8);
	file->regions_at = u32_at(file, header_size(file) - 4);
	if (file->region_count > MAX_ABC_REGIONS ||
	    file->regions_at + (uint64_t)file->region_count * REGION_SIZE > size)
		return fail(
			err, EBADMSG,
			"its table of regions lies outside it or is past the limit of %d, so it is damaged or of an unknown version",
			MAX_ABC_REGIONS);
	file->is_intact = adler32_z(1, file->contents.items + VERSION_AT, size - VERSION_AT) ==
			  u32_at(file, CHECKSUM_AT);
	return 0;
}

struct abc_file *abc_open(const char *path, const struct build_id *wanted, struct error *err)
{
	struct abc_file *file = alloc_one(struct abc_file);

	file->path = alloc_string(path);
	if (load(file, wanted, err) == 0)
		return file;
	abc_free(file);
	return NULL;
}

void abc_free(struct abc_file *file)
{
	if (!file)
		return;
	free(file->path);
	vec_fini(&file->contents);
	free(file);
}

/* The next number in UTF-8's form, which MUTF-8 also uses for NUL and for surrogates. */
static uint32_t read_unit(struct bytes *bytes)
{
	uint32_t first = bytes_u8(bytes);
	unsigned int more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : first >= 0xc0;
	uint32_t unit = more ? first & 0x3f >> more : first;

	bytes->overrun |= (first & 0xc0) == 0x80;
	while (more--) {
		uint8_t next = bytes_u8(bytes);

		bytes->overrun |= (next & 0xc0) != 0x80;
		unit = unit << 6 | (next & 0x3f);
	}
	return unit;
}

static uint32_t read_character(struct bytes *bytes)
{
	uint32_t unit = read_unit(bytes), low;
	struct bytes ahead = *bytes;

	if (unit >> 10 == 0xd800 >> 10 && (low = read_unit(&ahead)) >> 10 == 0xdc00 >> 10) {
		*bytes = ahead;
		return 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
	}
	return !unit || unit >> 11 == 0xd800 >> 11 || unit > 0x10ffff ? REPLACEMENT_CHARACTER :
									unit;
}

/* A string is its length and then its text. Unless the two agree, this is no string. */
static bool append_string(const struct abc_file *file, uint32_t offset, byte_vec *text)
{
	struct bytes bytes = bytes_at(file, offset);
	uint64_t length = bytes_varint(&bytes) >> 1, units = 0;

	if (offset < header_size(file) || length > MAX_ABC_STRING)
		return false;
	while (units < length && bytes_left(&bytes) && *bytes.at) {
		uint32_t character = read_character(&bytes);
		char encoded[UTF8_MAX_BYTES];
		size_t size = utf8_encode(character, encoded);

		units += character > 0xffff ? 2 : 1;
		vec_append(text, encoded, size);
	}
	return units == length && !bytes_u8(&bytes) && !bytes.overrun;
}

/* The offset of a class, or 0. A method refers to it by its index in the method's region. */
static uint32_t find_class(const struct abc_file *file, uint64_t method, uint16_t index)
{
	for (uint32_t i = 0; i < file->region_count; i++) {
		struct bytes region = bytes_at(file, file->regions_at + (uint64_t)i * REGION_SIZE);
		uint32_t start = bytes_u32(&region), end = bytes_u32(&region);
		uint32_t class_count = bytes_u32(&region), classes_at = bytes_u32(&region);

		if (start <= method && method < end)
			return index < class_count ? u32_at(file, classes_at + 4ULL * index) : 0;
	}
	return 0;
}

char *abc_method_name(const struct abc_file *file, uint64_t offset)
{
	struct bytes method = bytes_at(file, offset);
	uint32_t class_at = find_class(file, offset, bytes_u16(&method));
	auto_vec byte_vec name = { 0 };

	/* A class starts with its descriptor, such as "Lstd/core/Object;". */
	if (!append_string(file, class_at, &name) || !name.count || *vec_last(&name) != ';')
		return NULL;
	name.count--;
	vec_append(&name, "::", 2);
	if (!append_string(file, u32_at(file, offset + 4), &name))
		return NULL;
	vec_push(&name, '\0');
	return alloc_string((const char *)name.items);
}
