// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/listing.h"

#include <errno.h>
#include <unistd.h>

#define READ_SIZE 32768

static void finish_line(const uint8_t *text, size_t length, listing_line_fn *take, void *argument)
{
	if (length && text[length - 1] == '\r')
		length--;
	take(argument, bytes_over(text, length));
}

void listing_feed(struct listing *listing, const uint8_t *data, size_t size, listing_line_fn *take,
		  void *argument)
{
	byte_vec *partial = &listing->partial_line;

	while (size) {
		const uint8_t *newline = memchr(data, '\n', size);
		size_t length = newline ? (size_t)(newline - data) : size;

		listing->skipping |= partial->count + length > MAX_LISTING_LINE;
		if (!listing->skipping && (partial->count || !newline))
			vec_append(partial, data, length);
		if (!newline)
			return;
		if (!listing->skipping && partial->count)
			finish_line(partial->items, partial->count, take, argument);
		else if (!listing->skipping)
			finish_line(data, length, take, argument);
		listing->skipping = false;
		partial->count = 0;
		data += length + 1;
		size -= length + 1;
	}
}

bool listing_read(struct listing *listing, int fd, listing_line_fn *take, void *argument)
{
	uint8_t piece[READ_SIZE];
	ssize_t size = TEMP_FAILURE_RETRY(read(fd, piece, sizeof(piece)));

	if (size > 0)
		listing_feed(listing, piece, size, take, argument);
	return size > 0;
}

void listing_fini(struct listing *listing)
{
	vec_fini(&listing->partial_line);
	listing->skipping = false;
}

static int hex_digit(uint8_t character)
{
	if (character >= '0' && character <= '9')
		return character - '0';
	character |= 0x20;
	return character >= 'a' && character <= 'f' ? character - 'a' + 10 : -1;
}

bool listing_hex(struct bytes *line, uint64_t *out)
{
	const uint8_t *at = line->at, *first;
	uint64_t value = 0;

	if (bytes_left(line) > 2 && at[0] == '0' && (at[1] | 0x20) == 'x')
		at += 2;
	for (first = at; at < line->end && hex_digit(*at) >= 0 && !(value >> 60); at++)
		value = value << 4 | hex_digit(*at);
	if (at == first || at == line->end || (*at != ' ' && *at != '\t'))
		return false;
	while (at < line->end && (*at == ' ' || *at == '\t'))
		at++;
	line->at = at;
	*out = value;
	return true;
}
