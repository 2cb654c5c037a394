// SPDX-License-Identifier: GPL-2.0-or-later
// Never run: compiling it is the workload, and gives g++ deep and varied stacks.

#include <regex>
#include <string>

std::string swap_words(const std::string &text)
{
	return std::regex_replace(text, std::regex("(\\w+) (\\w+)"), "$2 $1");
}
