#include "cli/output.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/text.h"
#include "cli/terminal.h"

/* A report or export from an earlier run may lie in the folder too, but those are text. */
static bool is_read_with_folder(const char *output, const char *folder)
{
	char file[PATH_MAX], around[PATH_MAX];
	unsigned char head[512];
	size_t got = 0;
	struct tl_source source;
	if (!realpath(output, file) || !realpath(folder, around) || !tl_starts_with(file, around) ||
	    file[strlen(around)] != '/' || !tl_source_try(file, &source))
		return false;
	tl_error_free(tl_source_read(&source, 0, head, sizeof head, &got));
	tl_source_close(&source);
	return got && !tl_is_text(tl_cursor_over(head, got, false));
}

struct tl_error *check_output(const struct options *options, const char *what)
{
	if (!options->output || strcmp(options->output, "-") == 0)
		return tl_error_new(TL_E_USAGE, "name the file to write with -o %s", what);
	struct stat output, input;
	for (size_t i = 0; i <= options->operands.count && stat(options->output, &output) == 0;
	     i++) {
		const char *path = i < options->operands.count ? options->operands.items[i]
							       : options->baseline;
		if (path &&
		    (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(path, &input)) ==
			    0 &&
		    ((input.st_dev == output.st_dev && input.st_ino == output.st_ino) ||
		     (options->force && is_read_with_folder(options->output, path))))
			return tl_error_new(TL_E_OS,
					    "%s is also an input, and inputs are never changed",
					    options->output);
	}
	return NULL;
}

struct tl_error *check_writable(const char *path, bool replace)
{
	struct tl_output output;
	struct tl_error *err = tl_output_open(&output, path, replace);
	tl_output_close(&output);
	return err;
}

static struct tl_error *print_into(const struct tl_output *output,
				   struct tl_error *(*print)(void *context), void *context)
{
	fflush(stdout);
	int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	struct tl_error *err = saved < 0 || dup2(output->fd, STDOUT_FILENO) < 0
				       ? tl_error_os("cannot write %s", output->path)
				       : print(context);
	if ((fflush(stdout) != 0 || ferror(stdout)) && !err)
		err = tl_error_os("cannot write %s", output->path);
	err = tl_error_first(err, check_printed());
	__fpurge(stdout);
	clearerr(stdout);
	if (saved >= 0) {
		dup2(saved, STDOUT_FILENO);
		close(saved);
	}
	return err;
}

struct tl_error *print_to_file(const char *path, bool replace, bool durable,
			       struct tl_error *(*print)(void *context), void *context)
{
	struct tl_output output;
	struct tl_error *err = tl_output_open(&output, path, replace);
	output.hurried = !durable;
	err = err ? err : print_into(&output, print, context);
	err = err ? err : tl_output_publish(&output);
	tl_output_close(&output);
	return err;
}
