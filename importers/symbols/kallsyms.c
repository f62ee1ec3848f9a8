#include "importers/symbols/kallsyms.h"

#include "base/names.h"
#include "base/text.h"
#include "importers/symbols/elf.h"

#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
	MAX_LINE = 1024,
	MAX_FUNCTION = 1 << 20,
	LAST_FUNCTION = 4096,
	PAGE = 4096
};

struct entry {
	uint64_t address;
	const char *name;
	uint32_t module; /* 0 for the kernel image */
	char type;
};

struct tl_kallsyms {
	const char *root;
	struct tl_build_id build_id;
	pthread_t thread;
	bool reading, read;
	atomic_bool abandoned;

	/* The thread's, until it is joined. */
	TL_VEC(struct entry) entries;
	struct tl_arena names;
	struct tl_names modules;
	struct tl_error *err;
};

TL_PRINTF(2, 3)
static FILE *open_under_root(const struct tl_kallsyms *kallsyms, const char *format, ...)
{
	char path[PATH_MAX];
	int length = snprintf(path, sizeof path / 2, "%.1024s", kallsyms->root);
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(path + length, sizeof path / 2, format, arguments);
	va_end(arguments);
	return fopen(path, "re");
}

static struct tl_build_id read_build_id(FILE *file)
{
	unsigned char notes[PAGE];
	size_t size = file ? fread(notes, 1, sizeof notes, file) : 0;
	if (file)
		fclose(file);
	return size ? tl_elf_notes_build_id(notes, size) : (struct tl_build_id){ 0 };
}

/* "ADDRESS TYPE NAME", and for a module's symbol a tab and "[MODULE]". */
static struct tl_error *add_line(struct tl_kallsyms *kallsyms, char *line)
{
	char *rest;
	struct entry entry = { .address = strtoull(line, &rest, 16) };
	/* Addresses read as 0 where kptr_restrict hides them. */
	if (!entry.address || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return NULL;
	entry.type = rest[1];
	char *name = rest + 3, *end = name + strcspn(name, "\t\n");
	if (end[0] == '\t' && end[1] == '[') {
		end[strcspn(end, "]")] = '\0';
		TL_TRY(tl_names_intern(&kallsyms->modules, end + 2, &entry.module));
	}
	entry.name = tl_arena_copy_n(&kallsyms->names, name, (size_t)(end - name));
	return entry.name ? tl_vec_push(&kallsyms->entries, entry) : tl_error_nomem();
}

static void *read_entries(void *context)
{
	struct tl_kallsyms *kallsyms = context;
	FILE *file = open_under_root(kallsyms, "/proc/kallsyms");
	char line[MAX_LINE], buffer[16 * PAGE];
	if (!file)
		return NULL;
	setvbuf(file, buffer, _IOFBF, sizeof buffer);
	while (!kallsyms->err && !kallsyms->abandoned && fgets_unlocked(line, sizeof line, file))
		kallsyms->err = add_line(kallsyms, line);
	fclose(file);
	return NULL;
}

static struct tl_error *await_entries(struct tl_kallsyms *kallsyms)
{
	if (kallsyms->reading)
		pthread_join(kallsyms->thread, NULL);
	else if (!kallsyms->read)
		read_entries(kallsyms);
	kallsyms->reading = false;
	kallsyms->read = true;
	return kallsyms->err ? tl_error_nomem() : NULL;
}

struct tl_error *tl_kallsyms_create(const char *root, struct tl_kallsyms **result)
{
	struct tl_kallsyms *kallsyms = *result = calloc(1, sizeof *kallsyms);
	if (!kallsyms)
		return tl_error_nomem();
	kallsyms->root = root;
	kallsyms->build_id = read_build_id(open_under_root(kallsyms, "/sys/kernel/notes"));
	return NULL;
}

static bool may_be_running(const struct tl_kallsyms *kallsyms, const struct tl_binary *kernel)
{
	return !kernel->guest && kernel->anchor && kernel->anchor_address &&
	       (!kernel->build_id.size ||
		tl_build_id_matches(&kernel->build_id, &kallsyms->build_id));
}

void tl_kallsyms_prefetch(struct tl_kallsyms *kallsyms, const struct tl_binary *kernel)
{
	if (!kallsyms->reading && !kallsyms->read && may_be_running(kallsyms, kernel))
		kallsyms->reading =
			pthread_create(&kallsyms->thread, NULL, read_entries, kallsyms) == 0;
}

static uint64_t address_of(const struct tl_kallsyms *kallsyms, const char *name)
{
	for (size_t i = 0; i < kallsyms->entries.count; i++)
		if (!kallsyms->entries.items[i].module &&
		    strcmp(kallsyms->entries.items[i].name, name) == 0)
			return kallsyms->entries.items[i].address;
	return 0;
}

/* Without a build id, the image must start and end at exactly the same addresses. */
static bool has_same_extent(const struct tl_kallsyms *kallsyms, const struct tl_binary *kernel,
			    uint64_t anchor)
{
	uint64_t end = kernel->anchor_address + kernel->size;
	return anchor == kernel->anchor_address &&
	       (end == address_of(kallsyms, "_etext") || end == address_of(kallsyms, "_edata"));
}

static struct tl_error *fill_table(struct tl_kallsyms *kallsyms, uint32_t module, uint64_t base,
				   struct tl_binary *binary)
{
	TL_TRY(tl_symtab_create(&binary->symtab));
	for (size_t i = 0; i < kallsyms->entries.count; i++) {
		const struct entry *entry = &kallsyms->entries.items[i];
		if (entry->module != module || entry->address < base ||
		    !strchr("TtWw", entry->type) || *entry->name == '$')
			continue;
		bool has_next = i + 1 < kallsyms->entries.count && entry[1].module == module;
		struct tl_symbol symbol = {
			.offset = entry->address - base,
			.name = entry->name,
			.size = has_next ? MAX_FUNCTION : LAST_FUNCTION,
			.rank = entry->type == 'T'   ? TL_RANK_GLOBAL
				: entry->type == 't' ? TL_RANK_LOCAL
						     : TL_RANK_WEAK,
			.open_ended = true,
		};
		TL_TRY(tl_vec_push(&binary->symtab->symbols, symbol));
	}
	tl_symtab_seal(binary->symtab);
	binary->symbols = binary->build_id.size ? TL_SYMBOLS_VERIFIED : TL_SYMBOLS_UNVERIFIED;
	binary->symbol_file = "/proc/kallsyms";
	return NULL;
}

static uint64_t module_base(const struct tl_kallsyms *kallsyms, const char *name)
{
	FILE *file = open_under_root(kallsyms, "/proc/modules");
	char line[4 * MAX_LINE];
	uint64_t base = 0;
	while (file && !base && fgets(line, sizeof line, file)) {
		const char *address = strstr(line, " 0x");
		if (address && tl_starts_with(line, name) && line[strlen(name)] == ' ')
			base = strtoull(address, NULL, 16);
	}
	if (file)
		fclose(file);
	return base;
}

static struct tl_error *load_module(struct tl_kallsyms *kallsyms, struct tl_binary *binary)
{
	/* "snd-hda.ko.xz" and "[snd_hda]" are both the module snd_hda. */
	char name[64] = "";
	const char *given = binary->name + (*binary->name == '[');
	for (size_t i = 0; i + 1 < sizeof name && given[i] && !strchr(".]/", given[i]); i++)
		name[i] = (char)(given[i] == '-' ? '_' : given[i]);
	struct tl_build_id loaded = read_build_id(
		open_under_root(kallsyms, "/sys/module/%s/notes/.note.gnu.build-id", name));
	if (binary->guest || !tl_build_id_matches(&loaded, &binary->build_id))
		return NULL;
	TL_TRY(await_entries(kallsyms));
	uint64_t base = module_base(kallsyms, name);
	uint32_t module = tl_names_find(&kallsyms->modules, name);
	return base && module ? fill_table(kallsyms, module, base, binary) : NULL;
}

struct tl_error *tl_kallsyms_load(struct tl_kallsyms *kallsyms, struct tl_binary *binary)
{
	if (binary->kind == TL_BINARY_KERNEL_MODULE)
		return load_module(kallsyms, binary);
	if (!may_be_running(kallsyms, binary))
		return NULL;
	TL_TRY(await_entries(kallsyms));
	uint64_t anchor = address_of(kallsyms, binary->anchor);
	if (!anchor || (!binary->build_id.size && !has_same_extent(kallsyms, binary, anchor)))
		return NULL;
	return fill_table(kallsyms, 0, anchor, binary);
}

void tl_kallsyms_destroy(struct tl_kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	kallsyms->abandoned = true;
	if (kallsyms->reading)
		pthread_join(kallsyms->thread, NULL);
	tl_error_free(kallsyms->err);
	tl_vec_free(&kallsyms->entries);
	tl_arena_free(&kallsyms->names);
	tl_names_free(&kallsyms->modules);
	free(kallsyms);
}
