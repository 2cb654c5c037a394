// SPDX-License-Identifier: GPL-2.0-or-later
/* Overloads, a template, an inlined method and a lambda. */
#include "mixer.h"

volatile unsigned long sink;

namespace shapes
{
struct circle {
	unsigned long radius;

	__attribute__((always_inline)) unsigned long area() const
	{
		return scramble(radius);
	}
};

apart unsigned long measure(const circle &shape)
{
	return shape.area();
}

apart unsigned long measure(int side)
{
	return scramble(side);
}

template <typename T> apart T twice(T value)
{
	return scramble_twice(value);
}
} // namespace shapes

int main(int argc, char **)
{
	auto local = [](unsigned long value) apart { return scramble_twice(value) + 1; };

	sink = shapes::measure(shapes::circle{ sink }) + shapes::measure(argc);
	sink = shapes::twice(sink) + local(sink);
	return 0;
}
