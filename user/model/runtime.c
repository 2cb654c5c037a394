// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/runtime.h"

#include <string.h>

#include "util/file.h"

unsigned int runtime_of_file(const char *path)
{
	static const struct {
		const char *name;
		enum runtime runtime;
	} files[] = {
		{ "libjvm", RUNTIME_JVM },    { "node", RUNTIME_V8 },
		{ "nodejs", RUNTIME_V8 },     { "libnode", RUNTIME_V8 },
		{ "libv8", RUNTIME_V8 },      { "d8", RUNTIME_V8 },
		{ "python", RUNTIME_PYTHON }, { "libpython", RUNTIME_PYTHON },
	};
	const char *name = file_base_name(path), *suffix = strrchr(name, '.');

	/* Node's add-ons have such names as node.napi.node. */
	if (suffix && !strcmp(suffix, ".node"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		size_t length = strlen(files[i].name);

		/* Only a version or a suffix may follow: python3.13, libnode.so.108. */
		if (*name == *files[i].name && !strncmp(name, files[i].name, length) &&
		    strchr(".0123456789", name[length]))
			return files[i].runtime;
	}
	return 0;
}

const char *runtime_stack_advice(unsigned int runtimes)
{
	if (runtimes & RUNTIME_JVM)
		return "the JVM's code did not show its caller; run java with -XX:+PreserveFramePointer, and if it had that, give --call-graph fp";
	if (runtimes & RUNTIME_V8)
		return "V8's code did not show its caller; run node with --perf-prof, whose jitdump holds the code, or give --call-graph fp";
	if (runtimes & RUNTIME_PYTHON)
		return "the code that Python generated was not at hand; for -X perf or -X perf_jit, keep /tmp/perf-PID.map or /tmp/jit-PID.dump, and give its folder with --debug-dir";
	return "generated code did not show its caller; have its compiler write a jitdump, or if it keeps frame pointers, give --call-graph fp";
}

const char *runtime_name_advice(unsigned int runtimes)
{
	if (runtimes & RUNTIME_JVM)
		return "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or run 'jcmd PID Compiler.perfmap' before it ends";
	if (runtimes & RUNTIME_V8)
		return "run node with --perf-basic-prof or --perf-prof, and --interpreted-frames-native-stack";
	if (runtimes & RUNTIME_PYTHON)
		return "for python -X perf or -X perf_jit, keep /tmp/perf-PID.map or /tmp/jit-PID.dump, and give its folder with --debug-dir";
	return "have its compiler write /tmp/perf-PID.map or a jitdump";
}
