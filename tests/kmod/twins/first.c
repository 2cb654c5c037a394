// SPDX-License-Identifier: GPL-2.0
#define SPIN spin_in_first
#include "twin.h"
