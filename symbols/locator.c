#include "symbols/locator.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"
#include "symbols/elf_symbols.h"
#include "symbols/finder.h"

enum {
	MAX_KALLSYMS_TRIED = 16
};

bool tl_open_named_path(const char *path, struct tl_source *source)
{
	/* Most paths lead nowhere, which realpath takes a call for each part to find out. */
	if (*path != '/' || access(path, F_OK) != 0)
		return false;
	/* Files there can block, or change state, when they are read. */
	char real[PATH_MAX];
	return realpath(path, real) && !tl_starts_with(real, "/proc/") &&
	       !tl_starts_with(real, "/sys/") && tl_source_try(real, source);
}

void tl_locator_expect_host(struct tl_locator *locator, const char *host,
			    const char *kernel_release)
{
	struct utsname here;
	snprintf(locator->kernel_release, sizeof locator->kernel_release, "%s",
		 kernel_release ? kernel_release : "");
	locator->recorded_here = host && kernel_release && uname(&here) == 0 &&
				 strcmp(host, here.nodename) == 0 &&
				 strcmp(kernel_release, here.release) == 0;
}

struct tl_error *tl_locator_expect_kernel(struct tl_locator *locator,
					  const struct tl_binary *kernel)
{
	if (!locator->inputs->running)
		TL_TRY(tl_kallsyms_create("", &locator->inputs->running));
	tl_kallsyms_prefetch(locator->inputs->running, kernel);
	return NULL;
}

struct tl_error *tl_locator_list_supplied(struct tl_locator *locator)
{
	if (locator->supplied_is_listed)
		return NULL;
	locator->supplied_is_listed = true;
	TL_TRY(tl_supplied_add(&locator->supplied, locator->upload, false));
	for (size_t i = 0; i < locator->inputs->uploads.count; i++)
		TL_TRY(tl_supplied_add(&locator->supplied, &locator->inputs->uploads.items[i],
				       true));
	return NULL;
}

struct tl_error *tl_locator_open_files(struct tl_locator *locator, struct tl_binary *binary)
{
	if (binary->files || binary->files_missing)
		return NULL;
	binary->symbols = TL_SYMBOLS_MISSING;
	if (binary->kind != TL_BINARY_ANONYMOUS && binary->kind != TL_BINARY_OPAQUE &&
	    binary->kind != TL_BINARY_GENERATED) {
		TL_TRY(tl_progress_step(locator->progress, "reading symbols", 0, 0));
		TL_TRY(tl_locator_list_supplied(locator));
		TL_TRY(tl_find_files(locator, binary));
	}
	binary->files_missing = !binary->files;
	return NULL;
}

static struct tl_error *load_copy(struct tl_locator *locator, const struct tl_file *file,
				  enum tl_kallsyms_trust trust, struct tl_binary *binary)
{
	bool added;
	struct tl_kallsyms_copy *copy = tl_map_intern(&locator->copies, &file, &added);
	if (!copy)
		return tl_error_nomem();
	if (added)
		TL_TRY(tl_error_wrap(tl_kallsyms_read_copy(file, &copy->kallsyms), "%s",
				     file->name));
	return tl_kallsyms_load_copy(copy->kallsyms, trust, binary);
}

/* /boot has a map for each installed kernel, and all start at one address. */
static bool is_map_of_other_release(const struct tl_locator *locator, const char *name)
{
	if (!*locator->kernel_release || fnmatch("System.map-[0-9]*", name, 0) != 0)
		return false;
	const char *release = name + strlen("System.map-");
	if (!tl_starts_with(release, locator->kernel_release))
		return true;
	const char *rest = release + strlen(locator->kernel_release);
	return *rest && strcmp(rest, ".txt") != 0;
}

/* perf's cache keeps a kernel's list in a folder that is named after the build. */
static struct tl_error *load_supplied_kallsyms(struct tl_locator *locator, struct tl_binary *binary,
					       bool by_build)
{
	struct tl_build_id_text id = tl_build_id_hex(&binary->build_id);
	for (size_t i = 0, tried = 0;
	     i < locator->supplied.files.count && !binary->symtab && tried < MAX_KALLSYMS_TRIED;
	     i++) {
		const struct tl_supplied_file *entry = &locator->supplied.files.items[i];
		const char *name = tl_base_name(entry->file->name);
		bool same_build = binary->kind == TL_BINARY_KERNEL && *id.text &&
				  strstr(entry->file->name, id.text);
		if (entry->is_elf || same_build != by_build ||
		    !(strcasestr(name, "kallsyms") || tl_starts_with(name, "System.map")) ||
		    is_map_of_other_release(locator, name))
			continue;
		tried++;
		TL_TRY(load_copy(locator, entry->file,
				 same_build ? TL_KALLSYMS_SAME_BUILD : TL_KALLSYMS_FOUND, binary));
	}
	return NULL;
}

static struct tl_error *load_cached_kallsyms(struct tl_locator *locator, struct tl_binary *binary)
{
	struct tl_build_id_text id = tl_build_id_hex(&binary->build_id);
	const char *home = getenv("HOME");
	if (binary->kind != TL_BINARY_KERNEL || !*id.text || !home)
		return NULL;
	struct tl_file *file = tl_arena_alloc(&locator->paths.arena, 1, sizeof *file);
	const char *path =
		tl_arena_format(&locator->paths.arena, "%s/.debug/.build-id/%.2s/%s/kallsyms", home,
				id.text, id.text + 2);
	struct stat status;
	if (!file || !path)
		return tl_error_nomem();
	*file = (struct tl_file){ .name = path, .path = path };
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	return load_copy(locator, file, TL_KALLSYMS_SAME_BUILD, binary);
}

static struct tl_error *load_kernel_list(struct tl_locator *locator, struct tl_binary *binary)
{
	struct tl_kallsyms *named =
		binary->guest ? locator->inputs->guest_kallsyms : locator->inputs->kallsyms;
	if (named)
		TL_TRY(tl_kallsyms_load_copy(named, TL_KALLSYMS_NAMED_BY_USER, binary));
	TL_TRY(load_supplied_kallsyms(locator, binary, true));
	if (binary->symtab)
		return NULL;
	TL_TRY(tl_locator_expect_kernel(locator, binary));
	TL_TRY(tl_kallsyms_load(locator->inputs->running, binary));
	if (!binary->symtab)
		TL_TRY(load_cached_kallsyms(locator, binary));
	return load_supplied_kallsyms(locator, binary, false);
}

static struct tl_error *name_generated(struct tl_binary *binary)
{
	struct tl_symbol only = { .name = binary->name, .size = (uint32_t)binary->size };
	binary->symbols = TL_SYMBOLS_VERIFIED;
	TL_TRY(tl_symtab_create(&binary->symtab));
	return tl_vec_push(&binary->symtab->symbols, only);
}

struct tl_error *tl_locator_load_symbols(struct tl_locator *locator, struct tl_binary *binary)
{
	/* Its functions may have been asked for before any sample touched its data. */
	if (binary->symtab && binary->symtab->lacks_variables && binary->holds_sampled_data) {
		tl_symtab_destroy(binary->symtab);
		binary->symtab = NULL;
	}
	if (binary->symtab || (binary->symbols_sought && !binary->symbol_file))
		return NULL;
	binary->symbols_sought = true;
	TL_TRY(tl_locator_open_files(locator, binary));
	if (binary->kind == TL_BINARY_GENERATED)
		return name_generated(binary);
	if (binary->files)
		TL_TRY(tl_elf_read_symbols(binary));
	if (binary->kind != TL_BINARY_KERNEL && binary->kind != TL_BINARY_KERNEL_MODULE)
		return NULL;
	if (binary->symtab && !binary->symtab->symbols.count) {
		tl_binary_release(binary);
		binary->files_missing = true;
		binary->symbols = TL_SYMBOLS_MISSING;
		binary->symbol_file = NULL;
	}
	return binary->symtab ? NULL : load_kernel_list(locator, binary);
}

void tl_locator_free(struct tl_locator *locator)
{
	for (uint32_t i = 0; i < locator->copies.count; i++)
		tl_kallsyms_destroy(locator->copies.items[i].kallsyms);
	tl_map_free(&locator->copies);
	tl_supplied_free(&locator->supplied);
	tl_names_free(&locator->paths);
}
