/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_RUNTIME_H
#define MODEL_RUNTIME_H

/* The language runtimes that generate code, and what to ask of each. A process may have several. */

enum runtime {
	RUNTIME_JVM = 1 << 0,
	RUNTIME_V8 = 1 << 1,
	RUNTIME_PYTHON = 1 << 2,
};

/* The runtime that the program or library at @path is, going by its name; or 0. */
unsigned int runtime_of_file(const char *path);

/* What to do when generated code cuts stacks short, or has no names. @runtimes is a mask, or 0. */
const char *runtime_stack_advice(unsigned int runtimes);
const char *runtime_name_advice(unsigned int runtimes);

#endif
