#include "importers/upload/directory.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

struct walk {
	struct tl_upload *upload;
	TL_VEC(const char *) pending; /* directories */
};

static struct tl_error *add_regular(struct tl_upload *upload, const char *path,
				    const struct stat *status, bool only_sibling)
{
	struct tl_file file = { .name = path,
				.path = path,
				.bytes.size = (uint64_t)status->st_size,
				.modified = status->st_mtim,
				.only_sibling = only_sibling };
	return tl_upload_add_file(upload, &file);
}

static struct tl_error *add_entries(struct walk *walk, const char *path, DIR *directory)
{
	struct tl_upload *upload = walk->upload;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		struct stat status;
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
		    fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
			continue;
		const char *child =
			tl_arena_format(&upload->strings, "%s/%s",
					strcmp(path, "/") == 0 ? "" : path, entry->d_name);
		if (!child)
			return tl_error_nomem();
		if (S_ISDIR(status.st_mode))
			TL_TRY(tl_vec_push(&walk->pending, child));
		else if (S_ISREG(status.st_mode))
			TL_TRY(add_regular(upload, child, &status, false));
	}
	return tl_progress_step(upload->progress, "listing files", 0, 0);
}

struct tl_error *tl_upload_add_directory(struct tl_upload *upload, const char *path)
{
	struct walk walk = { .upload = upload };
	struct tl_error *err = tl_vec_push(&walk.pending, path);
	while (!err && walk.pending.count) {
		const char *next = walk.pending.items[--walk.pending.count];
		DIR *directory = opendir(next);
		if (directory) {
			err = add_entries(&walk, next, directory);
			closedir(directory);
		} else if (next == path) {
			err = tl_error_os("cannot list it");
		} else {
			err = tl_upload_add_problem(upload, TL_EVIDENCE_UNREADABLE, next,
						    tl_arena_format(&upload->strings,
								    "cannot list it: %s",
								    strerror(errno)));
		}
	}
	tl_vec_free(&walk.pending);
	return err;
}

bool tl_is_numbered_sibling(const char *name, const char *stem)
{
	const char *suffix = tl_starts_with(name, stem) ? name + strlen(stem) : "";
	return suffix[0] == '.' && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")];
}

struct tl_error *tl_upload_add_siblings(struct tl_upload *upload, const char *path)
{
	const char *slash = strrchr(path, '/'), *stem = slash ? slash + 1 : path;
	const char *folder = tl_arena_copy_n(&upload->strings, path, (size_t)(stem - path));
	DIR *directory = folder ? opendir(*folder ? folder : ".") : NULL;
	struct tl_error *err = tl_arena_check(&upload->strings);
	for (const struct dirent *entry; directory && !err && (entry = readdir(directory));) {
		struct stat status;
		if (tl_is_numbered_sibling(entry->d_name, stem) &&
		    fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISREG(status.st_mode))
			err = add_regular(
				upload,
				tl_arena_format(&upload->strings, "%s%s", folder, entry->d_name),
				&status, true);
	}
	if (directory)
		closedir(directory);
	return err;
}
