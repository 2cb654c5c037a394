/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_JVM_OPTIONS_H
#define UNWIND_JVM_OPTIONS_H

#include "util/base.h"

/* Whether the running JVM @pid was started with -XX:+PreserveFramePointer, and not also without. */
bool jvm_preserves_frame_pointer(int32_t pid);

/* The same for the JVM that @command, perf's own, started and recorded by itself. */
bool jvm_command_preserves_frame_pointer(const char *command);

#endif
