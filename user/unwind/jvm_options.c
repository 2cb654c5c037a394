// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/jvm_options.h"

#include <fnmatch.h>

#include "util/alloc.h"
#include "util/bytes.h"
#include "util/file.h"
#include "util/scope.h"

#define OPTION_ON "-XX:+PreserveFramePointer"
#define OPTION_OFF "-XX:-PreserveFramePointer"
#define MAX_LIST_SIZE (4 << 20)

/* Whether java takes the word after @option as its value. */
static bool takes_value(const char *option)
{
	return !fnmatch("@(-cp|-classpath|-p|--*-path|--add-*|--*-module?(s))", option,
			FNM_EXTMATCH) &&
	       !strchr(option, '=');
}

/* What follows the class or the jar is the program's own, and may be meant for another JVM. */
static bool is_in_arguments(struct bytes words)
{
	bool is_for_jvm = true, is_value = true; /* the first word is the program */

	while (bytes_left(&words)) {
		const char *word = bytes_string(&words);

		if (!strcmp(word, "-J" OPTION_ON) || (is_for_jvm && !strcmp(word, OPTION_ON)))
			return true;
		is_for_jvm &= is_value || *word == '-' || *word == '@';
		is_value = takes_value(word);
	}
	return false;
}

static bool is_in_environment(struct bytes variables)
{
	while (bytes_left(&variables)) {
		if (!fnmatch("@(JAVA_TOOL|JDK_JAVA|_JAVA)_OPTIONS=*" OPTION_ON "*",
			     bytes_string(&variables), FNM_EXTMATCH))
			return true;
	}
	return false;
}

static struct bytes read_list(int32_t pid, const char *name, byte_vec *list)
{
	auto_free char *path = alloc_printf("/proc/%d/%s", pid, name);

	if (file_read_all(path, MAX_LIST_SIZE, list) < 0)
		list->count = 0;
	return bytes_over(list->items, list->count);
}

static bool turns_off(const byte_vec *list)
{
	return list->count && memmem(list->items, list->count, OPTION_OFF, strlen(OPTION_OFF));
}

bool jvm_preserves_frame_pointer(int32_t pid)
{
	auto_vec byte_vec arguments = { 0 }, environment = { 0 };
	bool is_on = is_in_arguments(read_list(pid, "cmdline", &arguments));

	is_on |= is_in_environment(read_list(pid, "environ", &environment));
	return is_on && !turns_off(&arguments) && !turns_off(&environment);
}

bool jvm_command_preserves_frame_pointer(const char *command)
{
	auto_free char *words = alloc_string(command);
	char *rest = words, *word;

	if (strstr(command, OPTION_OFF))
		return false;
	while ((word = strsep(&rest, " ")) &&
	       fnmatch("java?(c)", file_base_name(word), FNM_EXTMATCH)) {
		/* These record other processes than the command's. */
		if (!fnmatch("@(-*([a-zA-Z])[aCptuG]*|--@(all-cpus|cpu|pid|tid|uid|cgroup)*)", word,
			     FNM_EXTMATCH))
			return false;
	}
	if (!word || !rest)
		return false;
	for (char *space = rest; (space = strchr(space, ' '));)
		*space++ = '\0';
	return is_in_arguments(bytes_over(word, strlen(command) + 1 - (word - words)));
}
