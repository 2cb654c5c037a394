// SPDX-License-Identifier: GPL-2.0-or-later
// Five functions with the same code, and a constructor, which has two symbols.
volatile int sink;

template <int N> __attribute__((noinline)) void step(int value)
{
	sink = value;
}

struct gadget {
	gadget();
};

gadget::gadget()
{
	sink = 3;
}

int main(int argc, char **)
{
	step<0>(argc);
	step<1>(argc);
	step<2>(argc);
	step<3>(argc);
	step<4>(argc);
}
