# SPDX-License-Identifier: GPL-2.0-or-later
"""Each of level1, level2, ... calls only the next, some through C."""

import sys


def level4(value):
    return value * 31


def level3(value):
    return sum(map(level4, range(value % 8)))


def level2(value):
    return level3(value) + 1


def level1(rounds):
    for value in range(1000 * rounds):
        level2(value)


level1(int(sys.argv[1]))
