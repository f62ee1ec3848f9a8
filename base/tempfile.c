#include "base/tempfile.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	NAME_ATTEMPTS = 100
};

const char *tl_temp_directory(void)
{
	const char *directory = getenv("TMPDIR");
	if (directory && *directory)
		return directory;
	return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

struct tl_error *tl_temp_open(int *fd)
{
	const char *directory = tl_temp_directory();
	*fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (*fd >= 0)
		return NULL;
	char *path;
	if (asprintf(&path, "%s/tracelite-XXXXXX", directory) < 0)
		return tl_error_nomem();
	struct tl_error *err = NULL;
	*fd = mkostemp(path, O_CLOEXEC);
	if (*fd >= 0)
		unlink(path);
	/* A bare container may have no such folder at all. */
	else if (errno != ENOENT || getenv("TMPDIR") ||
		 (*fd = memfd_create("tracelite", MFD_CLOEXEC)) < 0)
		err = tl_error_os("cannot create a temporary file in %s (TMPDIR chooses the place)",
				  directory);
	free(path);
	return err;
}

static int link_descriptor(int fd, const char *path)
{
	char descriptor[40];
	snprintf(descriptor, sizeof descriptor, "/proc/self/fd/%d", fd);
	return linkat(AT_FDCWD, descriptor, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

/* Gives the open file a name beside its final one, or creates the file there. */
static struct tl_error *take_interim_name(struct tl_output *output)
{
	for (int attempt = 0;; attempt++) {
		char *path;
		if (asprintf(&path, "%s.%d-%d.part", output->path, (int)getpid(), attempt) < 0)
			return tl_error_nomem();
		bool named;
		if (output->fd >= 0) {
			named = link_descriptor(output->fd, path) == 0;
		} else {
			output->fd = open(path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
			named = output->fd >= 0;
		}
		if (named) {
			output->interim_path = path;
			return NULL;
		}
		struct tl_error *err = NULL;
		if (errno != EEXIST || attempt == NAME_ATTEMPTS)
			err = tl_error_os("%s: cannot create it", output->path);
		free(path);
		TL_TRY(err);
	}
}

static struct tl_error *already_exists(const char *path)
{
	return tl_error_new(TL_E_OS, "%s already exists; --force replaces it", path);
}

struct tl_error *tl_output_open(struct tl_output *output, const char *path, bool replace)
{
	*output = (struct tl_output){ .fd = -1, .path = path, .replace = replace };
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return tl_error_new(TL_E_OS, "%s exists and is not a regular file", path);
	if (!replace && lstat(path, &status) == 0)
		return already_exists(path);
	char *copy = strdup(path);
	if (!copy)
		return tl_error_nomem();
	if (access("/proc/self/fd", X_OK) == 0)
		output->fd = open(dirname(copy), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
	free(copy);
	return output->fd >= 0 ? NULL : take_interim_name(output);
}

struct tl_error *tl_output_publish(struct tl_output *output)
{
	if (!output->hurried && fdatasync(output->fd) != 0)
		return tl_error_os("%s: cannot write", output->path);
	/* Linking, unlike renaming, cannot replace a file that appeared meanwhile. */
	if ((output->interim_path ? link(output->interim_path, output->path)
				  : link_descriptor(output->fd, output->path)) == 0)
		return NULL;
	if (!output->replace && (errno == EEXIST || access(output->path, F_OK) == 0))
		return already_exists(output->path);
	if (!output->interim_path)
		TL_TRY(take_interim_name(output));
	if (rename(output->interim_path, output->path) != 0)
		return tl_error_os("%s: cannot create it", output->path);
	free(output->interim_path);
	output->interim_path = NULL;
	return NULL;
}

void tl_output_close(struct tl_output *output)
{
	if (output->fd >= 0)
		close(output->fd);
	if (output->interim_path)
		unlink(output->interim_path);
	free(output->interim_path);
	*output = (struct tl_output){ .fd = -1 };
}
