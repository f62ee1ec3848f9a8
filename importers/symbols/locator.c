#include "importers/symbols/locator.h"

#include "base/text.h"
#include "importers/symbols/elf_symbols.h"

#include <limits.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* An open file that passed the checks, or none. */
struct candidate {
	struct tl_elf *elf;
	const char *name;
};

struct search {
	struct tl_locator *locator;
	struct tl_binary *binary;
	struct candidate code, debug;
	bool saw_other_build;
};

static struct tl_error *open_shelved(const struct tl_shelved *entry, struct candidate *candidate)
{
	if (!entry || candidate->elf)
		return NULL;
	struct tl_source source;
	TL_TRY(tl_error_wrap(tl_file_open(entry->file, &source), "%s", entry->file->name));
	struct tl_error *err = tl_elf_open(&source, &candidate->elf);
	tl_source_close(&source);
	candidate->name = entry->file->name;
	return err;
}

/* Whether the open file is the very one that was mapped, and unchanged since the trace was saved.
 */
static bool is_mapped_file(const struct search *search, int fd)
{
	const struct tl_file_identity *identity = &search->binary->identity;
	struct stat status;
	long generation = 0; /* file systems write an int or a long */
	if (!identity->inode || fstat(fd, &status) != 0 || status.st_ino != identity->inode ||
	    major(status.st_dev) != identity->device_major ||
	    minor(status.st_dev) != identity->device_minor)
		return false;
	if (identity->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
	    (uint32_t)generation != (uint32_t)identity->generation)
		return false;
	struct timespec saved = search->locator->trace_saved;
	return status.st_mtim.tv_sec != saved.tv_sec ? status.st_mtim.tv_sec < saved.tv_sec
						     : status.st_mtim.tv_nsec <= saved.tv_nsec;
}

/* Takes the file at `path` if it has build id `wanted` or, without one, is the mapped file. */
static struct tl_error *open_local(struct search *search, const char *path,
				   const struct tl_build_id *wanted, struct candidate *candidate)
{
	/* Files there can block, or change state, when they are read. */
	if (candidate->elf || *path != '/' || tl_starts_with(path, "/proc/") ||
	    tl_starts_with(path, "/sys/"))
		return NULL;
	struct tl_source source;
	struct tl_error *err = tl_source_open(path, &source);
	if (err) {
		tl_error_free(err);
		return NULL;
	}
	if (wanted->size || is_mapped_file(search, source.fd))
		err = tl_elf_open(&source, &candidate->elf);
	tl_source_close(&source);
	if (candidate->elf && wanted->size &&
	    !tl_build_id_matches(wanted, &candidate->elf->build_id)) {
		search->saw_other_build = true;
		tl_elf_close(candidate->elf);
		candidate->elf = NULL;
	}
	candidate->name = candidate->elf ? tl_arena_copy(&search->locator->paths, path) : NULL;
	return err ? err : tl_arena_check(&search->locator->paths);
}

static struct tl_error *open_by_build_id(struct search *search, const char *root,
					 const char *folder, const char *suffix,
					 const struct tl_build_id *id, struct candidate *candidate)
{
	char path[PATH_MAX];
	struct tl_build_id_text hex = tl_build_id_hex(id);
	if (!root || !id->size)
		return NULL;
	snprintf(path, sizeof path, "%s/%s/.build-id/%.2s/%s%s", root, folder, hex.text,
		 hex.text + 2, suffix);
	return open_local(search, path, id, candidate);
}

static struct tl_error *find_code(struct search *search)
{
	const struct tl_binary *binary = search->binary;
	const struct tl_shelf *shelf = &search->locator->shelf;
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s", binary->path);
	if (tl_ends_with(path, " (deleted)"))
		*strrchr(path, ' ') = '\0';
	TL_TRY(open_shelved(tl_shelf_find_build(shelf, &binary->build_id, true), &search->code));
	const struct tl_shelved *namesake = tl_shelf_find_path(shelf, path);
	if (!binary->guest)
		TL_TRY(open_local(search, path, &binary->build_id, &search->code));
	if (!binary->build_id.size)
		return open_shelved(namesake, &search->code);
	search->saw_other_build |= namesake != NULL;
	return open_by_build_id(search, getenv("HOME"), ".debug",
				strcmp(path, "[vdso]") == 0 ? "/vdso" : "/elf", &binary->build_id,
				&search->code);
}

static struct tl_error *find_debug_file(struct search *search)
{
	const struct tl_build_id *id = &search->code.elf->build_id;
	TL_TRY(open_shelved(tl_shelf_find_build(&search->locator->shelf, id, false),
			    &search->debug));
	return open_by_build_id(search, "/usr/lib", "debug", ".debug", id, &search->debug);
}

static struct tl_error *load_from_files(struct search *search)
{
	struct tl_binary *binary = search->binary;
	TL_TRY(find_code(search));
	const struct tl_elf *code = search->code.elf;
	if (!code) {
		binary->symbols =
			search->saw_other_build ? TL_SYMBOLS_MISMATCH : TL_SYMBOLS_MISSING;
		return NULL;
	}
	if (!code->symbols)
		TL_TRY(find_debug_file(search));
	struct candidate *named =
		search->debug.elf && search->debug.elf->symbols ? &search->debug : &search->code;
	TL_TRY(tl_symtab_create(&binary->symtab));
	binary->symtab->elf = named->elf;
	named->elf = NULL;
	binary->symbols = binary->build_id.size ? TL_SYMBOLS_VERIFIED : TL_SYMBOLS_UNVERIFIED;
	binary->symbol_file = named->name;
	return tl_elf_read_symbols(binary->symtab, code, binary);
}

static struct tl_error *name_generated(struct tl_binary *binary)
{
	struct tl_symbol only = { .name = binary->name, .size = (uint32_t)binary->size };
	binary->symbols = TL_SYMBOLS_VERIFIED;
	TL_TRY(tl_symtab_create(&binary->symtab));
	return tl_vec_push(&binary->symtab->symbols, only);
}

static struct tl_error *fill_shelf(struct tl_locator *locator)
{
	locator->shelved = true;
	TL_TRY(tl_shelf_add(&locator->shelf, locator->upload));
	for (size_t i = 0; i < locator->given_count; i++)
		TL_TRY(tl_shelf_add(&locator->shelf, &locator->given[i]));
	return NULL;
}

struct tl_error *tl_locator_expect_kernel(struct tl_locator *locator,
					  const struct tl_binary *kernel)
{
	if (!locator->kallsyms)
		TL_TRY(tl_kallsyms_create("", &locator->kallsyms));
	tl_kallsyms_prefetch(locator->kallsyms, kernel);
	return NULL;
}

struct tl_error *tl_locator_load(struct tl_locator *locator, struct tl_binary *binary)
{
	TL_TRY(tl_progress_step(locator->progress, "reading symbols", 0, 0));
	binary->symbols = TL_SYMBOLS_MISSING;
	binary->symbol_file = NULL;
	if (binary->kind == TL_BINARY_ANONYMOUS || binary->kind == TL_BINARY_OPAQUE)
		return NULL;
	if (binary->kind == TL_BINARY_GENERATED)
		return name_generated(binary);
	if (binary->kind == TL_BINARY_KERNEL || binary->kind == TL_BINARY_KERNEL_MODULE) {
		TL_TRY(tl_locator_expect_kernel(locator, binary));
		TL_TRY(tl_kallsyms_load(locator->kallsyms, binary));
		if (binary->symtab)
			return NULL;
	}
	if (!locator->shelved)
		TL_TRY(fill_shelf(locator));
	struct search search = { .locator = locator, .binary = binary };
	struct tl_error *err = load_from_files(&search);
	tl_elf_close(search.code.elf);
	tl_elf_close(search.debug.elf);
	return err;
}

void tl_locator_free(struct tl_locator *locator)
{
	tl_shelf_free(&locator->shelf);
	tl_kallsyms_destroy(locator->kallsyms);
	tl_arena_free(&locator->paths);
}
