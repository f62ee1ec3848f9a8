/* The file that -o names. It appears only once it is whole, and never in place of an input. */
#pragma once

#include "base/tempfile.h"
#include "cli/options.h"

/* Fails unless -o names a file that is no input. `what` is how the usage line calls it. */
struct tl_error *check_output(const struct options *options, const char *what);

/* Runs `print` with standard output leading to the file at `path`. `durable` waits for the disk. */
struct tl_error *print_to_file(const char *path, bool replace, bool durable,
			       struct tl_error *(*print)(void *context), void *context);

/* Fails now if print_to_file would refuse the path, so that no long work is wasted. */
struct tl_error *check_writable(const char *path, bool replace);
