/* What was already there when a recording began: the kernel, processes and their mappings. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "builder/builder.h"

struct tl_tasks {
	pid_t *items;
	size_t count, capacity;
};

/* Fills an empty list with the distinct processes that these ids are, or are threads of. */
struct tl_error *tl_list_processes(const int64_t *ids, size_t count, struct tl_tasks *processes);
/* Appends. Fails if there is no such process. */
struct tl_error *tl_list_threads(pid_t pid, struct tl_tasks *tasks);
bool tl_is_running(pid_t pid);

struct tl_error *tl_note_running_kernel(struct tl_builder *builder);
/* All of them, if `count` is 0. */
struct tl_error *tl_note_running_processes(struct tl_builder *builder, const int64_t *ids,
					   size_t count);
