// SPDX-License-Identifier: GPL-2.0
#define SPIN spin_in_second
#include "twin.h"
