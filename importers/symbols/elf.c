#include "importers/symbols/elf.h"

#include "base/cursor.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct tl_build_id tl_elf_notes_build_id(const void *notes, size_t size)
{
	struct tl_cursor c = tl_cursor_over(notes, size, TL_HOST_IS_BIG_ENDIAN);
	while (c.left) {
		uint64_t name_size = tl_cursor_u32(&c), id_size = tl_cursor_u32(&c),
			 type = tl_cursor_u32(&c);
		struct tl_cursor name = tl_cursor_take(&c, (name_size + 3) & ~(uint64_t)3);
		const unsigned char *id = tl_cursor_skip(&c, (id_size + 3) & ~(uint64_t)3);
		if (type == NT_GNU_BUILD_ID && name_size == 4 && tl_cursor_starts_with(name, "GNU"))
			return tl_build_id_from(id, (size_t)id_size);
	}
	return (struct tl_build_id){ 0 };
}

static void note_build_id(struct tl_elf *elf, const Elf_Data *notes)
{
	if (!elf->build_id.size && notes && notes->d_buf)
		elf->build_id = tl_elf_notes_build_id(notes->d_buf, notes->d_size);
}

static void survey(struct tl_elf *elf)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf->handle, section)) && gelf_getshdr(section, &header);) {
		if (header.sh_type == SHT_NOTE)
			note_build_id(elf, elf_getdata(section, NULL));
		else if (header.sh_type == SHT_SYMTAB)
			elf->symbols = section;
		else if (header.sh_type == SHT_DYNSYM)
			elf->dynamic_symbols = section;
		elf->has_code |= header.sh_type == SHT_PROGBITS && header.sh_flags & SHF_EXECINSTR;
	}
	GElf_Phdr segment;
	for (int i = 0; i < elf->header.e_phnum && gelf_getphdr(elf->handle, i, &segment); i++) {
		if (segment.p_type == PT_NOTE && !elf->build_id.size)
			note_build_id(elf,
				      elf_getdata_rawchunk(elf->handle, (int64_t)segment.p_offset,
							   segment.p_filesz, ELF_T_NHDR));
		if (segment.p_type == PT_LOAD && segment.p_filesz &&
		    elf->segment_count < TL_ELF_MAX_SEGMENTS)
			elf->segments[elf->segment_count++] = segment;
	}
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

struct tl_error *tl_elf_open(const struct tl_source *source, struct tl_elf **result)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	*result = NULL;
	char magic[SELFMAG];
	size_t got = 0;
	if (source->size >= sizeof(Elf32_Ehdr) && source->size <= SIZE_MAX / 2)
		tl_error_free(tl_source_read(source, 0, magic, sizeof magic, &got));
	if (got < SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
		return NULL;
	struct tl_elf *elf = calloc(1, sizeof *elf);
	if (!elf)
		return tl_error_nomem();
	pthread_once(&once, start_libelf);
	size_t slack = (size_t)(source->start % (uint64_t)sysconf(_SC_PAGESIZE));
	elf->mapping_size = slack + (size_t)source->size;
	/* Writable, because libelf converts a foreign file's headers in place. */
	elf->mapping =
		mmap(NULL, elf->mapping_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
		     source->fd, (off_t)(source->start - slack));
	if (elf->mapping != MAP_FAILED)
		elf->handle = elf_memory((char *)elf->mapping + slack, (size_t)source->size);
	if (!elf->handle || !gelf_getehdr(elf->handle, &elf->header)) {
		tl_elf_close(elf);
		return NULL;
	}
	survey(elf);
	*result = elf;
	return NULL;
}

void tl_elf_close(struct tl_elf *elf)
{
	if (!elf)
		return;
	elf_end(elf->handle);
	if (elf->mapping != MAP_FAILED)
		munmap(elf->mapping, elf->mapping_size);
	free(elf);
}

Elf_Scn *tl_elf_section(const struct tl_elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;
	if (elf_getshdrstrndx(elf->handle, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf->handle, section)) && gelf_getshdr(section, header);) {
		const char *found = elf_strptr(elf->handle, names, header->sh_name);
		if (found && strcmp(found, name) == 0)
			return section;
	}
	return NULL;
}

bool tl_elf_file_offset(const struct tl_elf *elf, uint64_t address, uint64_t *offset)
{
	for (size_t i = 0; i < elf->segment_count; i++) {
		const GElf_Phdr *segment = &elf->segments[i];
		if (address - segment->p_vaddr < segment->p_memsz) {
			*offset = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}
