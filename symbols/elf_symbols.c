#include "symbols/elf_symbols.h"

#include "symbols/files.h"
#include "symbols/plt.h"

#include <string.h>

struct reader {
	struct tl_symtab *symtab;
	const struct tl_elf *code;
	const struct tl_binary *binary;
	Elf *handle;
	Elf_Data *entries;
	size_t strings; /* the section of the names */
	bool has_locals;
	size_t text; /* the section at the start of a kernel module's mapping */
};

static const char *name_of(const struct reader *reader, const GElf_Sym *entry)
{
	const char *name = elf_strptr(reader->handle, reader->strings, entry->st_name);
	return name ? name : "";
}

static bool find_anchor(struct reader *reader)
{
	GElf_Sym entry;
	for (int i = 0; reader->binary->anchor && gelf_getsym(reader->entries, i, &entry); i++) {
		if (strcmp(name_of(reader, &entry), reader->binary->anchor) == 0) {
			reader->symtab->anchor = entry.st_value;
			return true;
		}
	}
	return false;
}

static bool offset_of(const struct reader *reader, const GElf_Sym *entry, const GElf_Shdr *section,
		      uint64_t *offset)
{
	if (reader->binary->kind == TL_BINARY_KERNEL) {
		*offset = entry->st_value - reader->symtab->anchor;
		return true;
	}
	if (reader->binary->kind == TL_BINARY_KERNEL_MODULE) {
		*offset = entry->st_value;
		return entry->st_shndx == reader->text;
	}
	/* The images that `perf inject --jit` writes have no segments. */
	*offset = entry->st_value - section->sh_addr + section->sh_offset;
	return !reader->code->segment_count ||
	       tl_elf_file_offset(reader->code, entry->st_value, offset);
}

static enum tl_symbol_rank rank_of(unsigned type, unsigned binding)
{
	if (type == STT_NOTYPE)
		return TL_RANK_LABEL;
	if (binding == STB_WEAK)
		return TL_RANK_WEAK;
	return binding == STB_LOCAL ? TL_RANK_LOCAL : TL_RANK_GLOBAL;
}

static struct tl_error *add_symbol(const struct reader *reader, GElf_Sym entry)
{
	unsigned type = GELF_ST_TYPE(entry.st_info), binding = GELF_ST_BIND(entry.st_info);
	GElf_Shdr section;
	bool is_variable =
		type == STT_OBJECT && entry.st_size && reader->binary->holds_sampled_data;
	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE && !is_variable) ||
	    entry.st_shndx == SHN_UNDEF || entry.st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(reader->handle, entry.st_shndx), &section) ||
	    !(section.sh_flags & (is_variable ? SHF_ALLOC : SHF_EXECINSTR)))
		return NULL;
	if (reader->code->header.e_machine == EM_ARM && type == STT_FUNC)
		entry.st_value &= ~(uint64_t)1; /* the bit that marks Thumb code */
	struct tl_symbol symbol = { .name = name_of(reader, &entry), .open_ended = !entry.st_size };
	uint64_t into_section = entry.st_value - section.sh_addr;
	/* $x, $d and the like only tell a disassembler what follows. */
	if (into_section >= section.sh_size || !entry.st_name ||
	    (type == STT_NOTYPE && *symbol.name == '$') ||
	    !offset_of(reader, &entry, &section, &symbol.offset))
		return NULL;
	/* Where the local functions were stripped, the next symbol is no bound. */
	if (symbol.open_ended && !reader->has_locals)
		return NULL;
	uint64_t size = symbol.open_ended ? section.sh_size - into_section : entry.st_size;
	symbol.size = (uint32_t)TL_MIN(size, (uint64_t)UINT32_MAX);
	symbol.rank = (uint8_t)rank_of(type, binding);
	return tl_vec_push(&reader->symtab->symbols, symbol);
}

/* A mapping of unknown offset must have the size of the code segment, which then places it. */
static bool find_code_offset(const struct tl_elf *code, uint64_t mapped_size, uint64_t *offset)
{
	const uint64_t page = 4096;
	for (size_t i = 0; i < code->segment_count; i++) {
		const GElf_Phdr *segment = &code->segments[i];
		*offset = segment->p_offset & ~(page - 1);
		if (segment->p_flags & PF_X &&
		    (segment->p_offset + segment->p_filesz - *offset + page - 1) / page ==
			    (mapped_size + page - 1) / page)
			return true;
	}
	return false;
}

static struct tl_error *add_table(struct tl_binary *binary, const struct tl_elf *elf)
{
	Elf_Scn *table = elf->symbols ? elf->symbols : elf->dynamic_symbols;
	GElf_Shdr header;
	struct reader reader = { .symtab = binary->symtab,
				 .code = tl_files_layout(binary->files),
				 .binary = binary,
				 .handle = elf->handle,
				 .has_locals = elf->symbols != NULL };
	reader.text = elf_ndxscn(tl_elf_section(elf, ".text", &header));
	if (!table || !gelf_getshdr(table, &header))
		return NULL;
	reader.entries = elf_getdata(table, NULL);
	reader.strings = header.sh_link;
	if (binary->kind == TL_BINARY_KERNEL && !(binary->anchor_address && find_anchor(&reader)))
		return NULL;
	GElf_Sym entry;
	for (int i = 0; gelf_getsym(reader.entries, i, &entry); i++)
		TL_TRY(add_symbol(&reader, entry));
	return NULL;
}

static struct tl_error *add_go_functions(struct tl_binary *binary)
{
	const struct tl_go_table *table = tl_files_go_table(binary->files);
	for (size_t i = 0; i < table->count; i++) {
		struct tl_symbol symbol = tl_go_function(table, i);
		if (symbol.name && symbol.size &&
		    tl_elf_file_offset(binary->files->code, symbol.offset, &symbol.offset))
			TL_TRY(tl_vec_push(&binary->symtab->symbols, symbol));
	}
	return NULL;
}

struct tl_error *tl_elf_read_symbols(struct tl_binary *binary)
{
	const struct tl_files *files = binary->files;
	const struct tl_elf *layout = tl_files_layout(files);
	bool from_debug =
		!files->code || (!files->code->symbols && files->debug && files->debug->symbols);
	binary->symbol_file = from_debug ? files->debug_name : files->code_name;
	TL_TRY(tl_symtab_create(&binary->symtab));
	uint64_t bias = 0;
	if (binary->kind == TL_BINARY_CODE_ONLY && !find_code_offset(layout, binary->size, &bias)) {
		binary->symbols = TL_SYMBOLS_MISMATCH;
		binary->symbol_file = NULL;
		return NULL;
	}
	TL_TRY(add_table(binary, from_debug ? files->debug : layout));
	if (files->mini)
		TL_TRY(add_table(binary, files->mini));
	if (!from_debug && !layout->symbols)
		TL_TRY(add_go_functions(binary));
	tl_symtab_seal(binary->symtab);
	if (files->code && (binary->kind == TL_BINARY_FILE || binary->kind == TL_BINARY_CODE_ONLY))
		TL_TRY(tl_plt_add_symbols(binary->symtab, files->code));
	binary->symtab->bias = bias;
	binary->symtab->lacks_variables = !binary->holds_sampled_data;
	binary->symtab->from_elf = binary->kind != TL_BINARY_KERNEL || binary->symtab->anchor;
	return NULL;
}

bool tl_binary_address(const struct tl_binary *binary, uint64_t offset, uint64_t *address)
{
	if (!binary->symtab || !binary->symtab->from_elf)
		return false;
	*address = binary->symtab->anchor + offset;
	return binary->kind == TL_BINARY_KERNEL || binary->kind == TL_BINARY_KERNEL_MODULE ||
	       tl_elf_address(tl_files_layout(binary->files), offset + binary->symtab->bias,
			      address);
}
