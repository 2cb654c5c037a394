// SPDX-License-Identifier: GPL-2.0-or-later
/* Mach-O headers, and the search for a slide, which reads the code that they point to. */
#include "elf/locate/slide.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_vec program_text_vec programs = { 0 };

	macho_read(data, size, &programs);
	vec_for_each(text, &programs) {
		const uint64_t addresses[] = { text->start, text->start + 3, text->end - 1 };
		struct code code;
		uint64_t slide;

		if (!text->code)
			continue;
		code_init(&code, NULL);
		for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
			code_frame(&code,
				   &(struct frame){ .offset = addresses[i], .kind = FRAME_RETURN });
		slide_infer(text, &code, &slide);
		code_fini(&code);
	}
	return 0;
}
