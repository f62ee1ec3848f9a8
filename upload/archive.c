#include "upload/archive.h"

#include "base/cursor.h"
#include "base/room.h"
#include "base/text.h"
#include "upload/inflater.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <strings.h>

enum {
	BLOCK = TL_ROOM(64 << 10, 4096),
	TAR_MAGIC_OFFSET = 257
};

struct unpacker {
	struct tl_upload *upload;
	struct tl_file container;
	struct archive *archive;
	struct tl_source source;
	uint64_t at;
	uint64_t *entries; /* of any type, in all the upload's archives */
	bool ended, told_of_inflater;
	struct tl_inflater inflater;
	unsigned char input[BLOCK], output[BLOCK];
};

static bool is_archive(const struct tl_file *file)
{
	static const char *const magics[] = {
		"PK\3\4",	    "7z\xbc\xaf\x27\x1c",     "\x28\xb5\x2f\xfd",
		"\x50\x2a\x4d\x18", "!<arch>\ndebian-binary", "\xed\xab\xee\xdb"
	};
	unsigned char bytes[TAR_MAGIC_OFFSET + 8];
	size_t got;
	tl_error_free(tl_file_head(file, bytes, sizeof bytes, &got));
	struct tl_cursor head = tl_cursor_over(bytes, got, false);
	for (size_t i = 0; i < TL_COUNT(magics); i++)
		if (tl_cursor_starts_with(head, magics[i]))
			return true;
	return tl_compression_of(head) ||
	       (tl_cursor_starts_with(head, "BZh") &&
		tl_cursor_starts_with(tl_cursor_at(head, 4), "1AY&SY")) ||
	       tl_cursor_starts_with(tl_cursor_at(head, TAR_MAGIC_OFFSET), "ustar");
}

static struct tl_error *fetch(struct unpacker *unpacker, size_t *got)
{
	if (unpacker->inflater.compression) {
		TL_TRY(tl_inflater_read(&unpacker->inflater, &unpacker->source, unpacker->input,
					BLOCK, got));
		unpacker->at = unpacker->inflater.at;
	} else {
		TL_TRY(tl_source_read(&unpacker->source, unpacker->at, unpacker->input, BLOCK,
				      got));
		unpacker->at += *got;
	}
	return NULL;
}

static la_ssize_t read_block(struct archive *archive, void *context, const void **block)
{
	struct unpacker *unpacker = context;
	size_t got;
	struct tl_error *err = fetch(unpacker, &got);
	if (err) {
		archive_set_error(archive, EIO, "%s", err->message);
		tl_error_free(err);
		return -1;
	}
	*block = unpacker->input;
	return (la_ssize_t)got;
}

static la_int64_t seek(struct archive *archive, void *context, la_int64_t offset, int from)
{
	struct unpacker *unpacker = context;
	uint64_t target = (uint64_t)offset;
	if (from == SEEK_END)
		target += unpacker->source.size;
	else if (from == SEEK_CUR)
		target += unpacker->at;
	if (target > INT64_MAX)
		return ARCHIVE_FATAL;
	unpacker->at = target;
	return (la_int64_t)target;
}

static struct tl_error *note_damage(struct tl_upload *upload, const char *name, bool cut,
				    const char *cause)
{
	return tl_upload_add_problem(
		upload, cut ? TL_EVIDENCE_TRUNCATED : TL_EVIDENCE_CORRUPT, name,
		tl_arena_format(&upload->strings, "the archive %s (%s)",
				cut ? "breaks off; ask for it again" : "is damaged", cause));
}

static struct tl_error *note_inflater_damage(struct unpacker *unpacker, const char *name)
{
	const struct tl_inflater *inflater = &unpacker->inflater;
	if (!inflater->damage || unpacker->told_of_inflater)
		return NULL;
	unpacker->told_of_inflater = true;
	return note_damage(unpacker->upload, name, inflater->is_cut, inflater->damage);
}

static struct tl_error *note_failure(struct unpacker *unpacker, const char *member, bool encrypted)
{
	struct tl_upload *upload = unpacker->upload;
	const char *cause = archive_error_string(unpacker->archive),
		   *container = unpacker->container.name;
	cause = cause ? cause : "unknown cause";
	if (encrypted || strcasestr(cause, "encrypt") || strcasestr(cause, "passphrase")) {
		unpacker->ended = true;
		return tl_upload_add_problem(upload, TL_EVIDENCE_UNREADABLE, container,
					     "the archive is encrypted; unpack it with its "
					     "password and give tracelite the folder");
	}
	const char *name = member ? member : container;
	if (unpacker->ended && unpacker->inflater.damage)
		return note_inflater_damage(unpacker, name);
	return note_damage(upload, name, unpacker->at >= unpacker->source.size && unpacker->ended,
			   cause);
}

/* A compressed file has one member, which goes by the file's name. */
static const char *unsuffixed(struct tl_upload *upload, const char *name)
{
	static const char *const suffixes[] = { ".gz", ".xz", ".zst", ".bz2" };
	const char *dot = strrchr(name, '.');
	for (size_t i = 0; dot && name != upload->name && i < TL_COUNT(suffixes); i++)
		if (strcasecmp(dot, suffixes[i]) == 0)
			return tl_arena_copy_n(&upload->strings, name, (size_t)(dot - name));
	return name;
}

static const char *member_name(struct unpacker *unpacker, struct archive_entry *entry)
{
	if (archive_format(unpacker->archive) == ARCHIVE_FORMAT_RAW)
		return unsuffixed(unpacker->upload, unpacker->container.name);
	const char *path = archive_entry_pathname_utf8(entry);
	if (!path)
		path = archive_entry_pathname(entry);
	if (!path)
		path = "unnamed";
	while (*path == '/' || tl_starts_with(path, "./"))
		path++;
	char *name = tl_arena_format(&unpacker->upload->strings, "%s/%.4096s",
				     unpacker->container.name, path);
	if (!name)
		return NULL;
	for (char *at = name + strlen(unpacker->container.name); (at = strchr(at, '\\'));)
		*at = '/';
	return name;
}

static struct tl_error *unpack_member(struct unpacker *unpacker, struct archive_entry *entry)
{
	struct tl_upload *upload = unpacker->upload;
	struct tl_file member = { .name = member_name(unpacker, entry),
				  .modified = unpacker->container.modified,
				  .nesting = unpacker->container.nesting + 1 };
	if (archive_entry_is_encrypted(entry))
		return note_failure(unpacker, NULL, true);
	if (archive_entry_size(entry) > 0)
		TL_TRY(tl_upload_check_room(upload, (uint64_t)archive_entry_size(entry)));
	/* Small reads, because what a read has gathered is lost when it meets the break. */
	la_ssize_t count = 1;
	while (count > 0) {
		size_t filled = 0;
		while (filled < BLOCK &&
		       (count = archive_read_data(unpacker->archive, unpacker->output + filled,
						  TL_MIN((size_t)512, BLOCK - filled))) > 0)
			filled += (size_t)count;
		TL_TRY(tl_upload_spool(upload, &member, unpacker->output, filled));
		TL_TRY(tl_progress_step(upload->progress, "unpacking", unpacker->at,
					unpacker->source.size));
	}
	unpacker->ended = count == ARCHIVE_FATAL;
	if (count < 0)
		TL_TRY(note_failure(unpacker, member.name, false));
	else if (archive_format(unpacker->archive) == ARCHIVE_FORMAT_RAW)
		TL_TRY(note_inflater_damage(unpacker, member.name));
	return tl_upload_add_file(upload, &member);
}

static struct tl_error *unpack_members(struct unpacker *unpacker)
{
	/* A gzip or xz inside another compression comes out as a member, and gets its own turn. */
	static int (*const supports[])(struct archive *) = {
		archive_read_support_filter_zstd, archive_read_support_filter_bzip2,
		archive_read_support_filter_rpm,  archive_read_support_format_ar,
		archive_read_support_format_cpio, archive_read_support_format_tar,
		archive_read_support_format_zip,  archive_read_support_format_7zip,
		archive_read_support_format_raw,  archive_read_support_format_empty
	};
	struct archive *archive = unpacker->archive;
	/* Anything less than OK means that libarchive would run another program for it. */
	for (size_t i = 0; i < TL_COUNT(supports); i++)
		if (supports[i](archive) != ARCHIVE_OK)
			return tl_error_new(TL_E_OS, "libarchive lacks a decompressor, or memory");
	archive_read_set_callback_data(archive, unpacker);
	archive_read_set_read_callback(archive, read_block);
	if (!unpacker->inflater.compression)
		archive_read_set_seek_callback(archive, seek);
	for (int status = archive_read_open1(archive); !unpacker->ended;) {
		struct archive_entry *entry = NULL;
		if (status != ARCHIVE_FATAL)
			status = archive_read_next_header(archive, &entry);
		unpacker->ended = status == ARCHIVE_EOF || status == ARCHIVE_FATAL;
		if (status != ARCHIVE_EOF)
			TL_TRY(tl_upload_check_count(unpacker->upload, ++*unpacker->entries));
		if (status == ARCHIVE_FATAL || status == ARCHIVE_FAILED)
			TL_TRY(note_failure(unpacker, NULL, false));
		else if ((status == ARCHIVE_OK || status == ARCHIVE_WARN) &&
			 archive_entry_filetype(entry) == AE_IFREG &&
			 (!archive_entry_hardlink(entry) || archive_entry_size(entry) > 0))
			TL_TRY(unpack_member(unpacker, entry));
	}
	/* The checksum lies past the end of a tar. */
	if (unpacker->inflater.compression)
		TL_TRY(fetch(unpacker, &(size_t){ 0 }));
	return note_inflater_damage(unpacker, unpacker->container.name);
}

static struct tl_error *open_container(struct unpacker *unpacker)
{
	size_t got;
	TL_TRY(tl_file_open(&unpacker->container, &unpacker->source));
	TL_TRY(tl_source_read(&unpacker->source, 0, unpacker->input, TAR_MAGIC_OFFSET, &got));
	return tl_inflater_begin(&unpacker->inflater,
				 tl_compression_of(tl_cursor_over(unpacker->input, got, false)));
}

/* libarchive converts names to the thread's locale, and loses those that it cannot hold. */
static struct tl_error *unpack_in_utf8(struct unpacker *unpacker)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), before = uselocale(utf8);
	struct tl_error *err = unpack_members(unpacker);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	return err;
}

static struct tl_error *unpack(struct tl_upload *upload, struct tl_file container,
			       uint64_t *entries)
{
	if (container.nesting >= upload->limits.nesting)
		return tl_error_new(
			TL_E_LIMIT,
			"has archives nested more than %d deep; --max-nesting raises the limit",
			(int)upload->limits.nesting);
	struct unpacker *unpacker = malloc(sizeof *unpacker);
	if (!unpacker)
		return tl_error_nomem();
	*unpacker = (struct unpacker){ .upload = upload,
				       .container = container,
				       .entries = entries,
				       .archive = archive_read_new() };
	struct tl_error *err = unpacker->archive ? open_container(unpacker) : tl_error_nomem();
	if (!err)
		err = unpack_in_utf8(unpacker);
	archive_read_free(unpacker->archive);
	tl_inflater_end(&unpacker->inflater);
	tl_source_close(&unpacker->source);
	free(unpacker);
	return err;
}

struct tl_error *tl_upload_unpack_archives(struct tl_upload *upload)
{
	uint64_t entries = 0;
	size_t kept = 0;
	/* Members are added at the end, and so get their own turn. */
	for (size_t i = 0; i < upload->files.count; i++) {
		struct tl_file file = upload->files.items[i];
		if (!file.only_sibling && is_archive(&file))
			TL_TRY(unpack(upload, file, &entries));
		else
			upload->files.items[kept++] = file;
	}
	upload->files.count = kept;
	return NULL;
}
