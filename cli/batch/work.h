/* Makes the reports of one shard that are missing or out of date. */
#pragma once

#include "cli/batch/shard.h"

/* `*current` counts the inputs that needed nothing. A failed input is no error. */
struct tl_error *work_through(const struct options *options, const struct input_list *list,
			      size_t *current);
