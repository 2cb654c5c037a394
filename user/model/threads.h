/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_THREADS_H
#define MODEL_THREADS_H

/* The threads that an input has shown, by id. The tagger keeps them; id 0 is the unknown thread. */

#include "util/vec.h"

/* A thread from its fork or exec until its exec or exit. */
struct thread {
	int32_t pid;
	int32_t tid;
	uint32_t comm; /* its latest name */
	uint32_t former_comm; /* the one before that */
	uint32_t program; /* its exec's name, which forks inherit; else its first name */
	uint32_t generation; /* how many threads of its run had its tid before it */
	uint32_t leader; /* the entry that stands for its process, and has the process's name */
	uint32_t run;
	uint32_t region;
	int32_t last_cpu;
	bool was_forked; /* in this run */
	bool has_waited; /* it was found asleep, or was woken */
	bool ended;
	bool gone; /* and it has left its CPU for good */
};

struct threads {
	struct thread *items; /* these three make it a vector */
	size_t count;
	size_t capacity;
	id_vec spare; /* gone, and of no more use to anyone: the tagger may reuse their ids */
};

#endif
