#include "symbols/dwarf_open.h"

#include <libdeflate.h>
#include <stdio.h>
#include <zstd.h>

#define MAX_UNPACKED_DWARF ((uint64_t)8 << 30)

enum {
	MAX_RATIO = 1032,    /* zlib's best, which no debug information nears */
	PACKED_WITH_ZSTD = 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
};

static bool inflate_whole(struct tl_cursor packed, void *bytes, size_t size)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool is_whole =
		inflater && libdeflate_zlib_decompress(inflater, packed.next, packed.left, bytes,
						       size, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(inflater);
	return is_whole;
}

/*
 * libelf before 0.189 unpacks only zlib, and takes three times as long for that. A section that
 * fails stays packed, and libdw skips it.
 */
static void unpack(struct tl_elf *elf, Elf_Scn *section)
{
	GElf_Shdr header;
	GElf_Chdr packing;
	if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) ||
	    header.sh_type != SHT_PROGBITS || !gelf_getchdr(section, &packing) ||
	    (packing.ch_type != PACKED_WITH_ZSTD && packing.ch_type != ELFCOMPRESS_ZLIB) ||
	    !packing.ch_size || packing.ch_size > elf->unpacked_size)
		return;
	Elf_Data *raw = elf_rawdata(section, NULL), *data = elf_getdata(section, NULL);
	size_t skipped = gelf_fsize(elf->handle, ELF_T_CHDR, 1, EV_CURRENT);
	if (!raw || !data || raw->d_size < skipped || packing.ch_size / MAX_RATIO > raw->d_size)
		return;
	struct tl_error *err = tl_vec_push(&elf->unpacked, NULL);
	void *bytes =
		err ? NULL
		    : (elf->unpacked.items[elf->unpacked.count - 1] = malloc(packing.ch_size));
	tl_error_free(err);
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	struct tl_cursor packed =
		tl_cursor_over((char *)raw->d_buf + skipped, raw->d_size - skipped, false);
	if (!bytes ||
	    !(packing.ch_type == ELFCOMPRESS_ZLIB
		      ? inflate_whole(packed, bytes, packing.ch_size)
		      : ZSTD_decompress(bytes, packing.ch_size, packed.next, packed.left) ==
				packing.ch_size) ||
	    !gelf_update_shdr(section, &header))
		return;
	*raw = *data = (Elf_Data){ .d_buf = bytes,
				   .d_type = ELF_T_BYTE,
				   .d_version = EV_CURRENT,
				   .d_size = packing.ch_size,
				   .d_align = 1 };
}

/* libdw unpacks all that it knows of, and where variables and macros are is of no use to us. */
static void hide_unread_sections(const struct tl_elf *elf)
{
	static const char *const unread[] = { ".debug_loc", ".debug_loclists", ".debug_macinfo",
					      ".debug_macro" };
	for (size_t i = 0; i < TL_COUNT(unread); i++) {
		GElf_Shdr header;
		Elf_Scn *section = tl_elf_section(elf, unread[i], &header);
		header.sh_type = SHT_NOBITS;
		if (section)
			gelf_update_shdr(section, &header);
	}
}

Dwarf *tl_dwarf_open(struct tl_elf *elf)
{
	if (!elf || elf->unpacked_size > MAX_UNPACKED_DWARF)
		return NULL;
	/* An object file's debug information is wrong until it is relocated. */
	if (elf->header.e_type == ET_REL && !tl_elf_bytes(elf, ".debug_info.dwo").left &&
	    (tl_elf_bytes(elf, ".rela.debug_info").left ||
	     tl_elf_bytes(elf, ".rel.debug_info").left))
		return NULL;
	hide_unread_sections(elf);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));)
		unpack(elf, section);
	return dwarf_begin_elf(elf->handle, DWARF_C_READ, NULL);
}

struct tl_cursor tl_dwarf_section(const struct tl_elf *elf, const char *name)
{
	char whole[32];
	GElf_Shdr header;
	Elf_Scn *section = NULL;
	for (int is_renamed = 0; is_renamed < 2 && !section; is_renamed++) {
		snprintf(whole, sizeof whole, ".%sdebug_%s", is_renamed ? "z" : "", name);
		section = tl_elf_section(elf, whole, &header);
	}
	const Elf_Data *data =
		section && !(header.sh_flags & SHF_COMPRESSED) ? elf_getdata(section, NULL) : NULL;
	return data && data->d_buf
		       ? tl_cursor_over(data->d_buf, data->d_size, elf->bytes.big_endian)
		       : (struct tl_cursor){ 0 };
}
