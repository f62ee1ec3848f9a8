#include "symbols/dwarf_lines.h"

#include <dwarf.h>

#include "base/vec.h"

enum {
	MAX_NESTING = 256,
	MAX_RANGES = 1 << 24
};

/* Code that an entry covers. */
struct range {
	uint64_t start, end;
	Dwarf_Die entry;
	/* The position + 1 of a unit's or function's inner list; an inlined call's depth. */
	uint32_t inner;
};

struct ranges {
	struct range *items;
	size_t count, capacity;
	size_t read;		     /* with the empty ones */
	struct tl_split_unit *split; /* that has the entries, or NULL; a unit's list owns it */
};

/* A unit's functions, or a function's inlined calls. */
struct inner_list {
	bool is_indexed_unit; /* which owns the split unit of its ranges */
	const char *missing_unit;
	struct ranges ranges;
};

/* libdw's own lookups need .debug_aranges, which clang leaves out, and search a whole unit each. */
struct tl_line_index {
	struct ranges code;
	TL_VEC(struct inner_list) lists;
	bool is_split;
	uint64_t split_bytes;
};

static int by_start(const void *left, const void *right)
{
	const struct range *a = left, *b = right;
	return a->start != b->start ? TL_ORDER(a->start, b->start)
				    : TL_ORDER((uintptr_t)b->entry.addr, (uintptr_t)a->entry.addr);
}

static struct tl_error *add_ranges(struct ranges *ranges, Dwarf_Die *entry, uint32_t inner)
{
	Dwarf_Addr base, start = 0, end = 0;
	struct tl_split_ranges split = ranges->split ? tl_split_ranges_of(ranges->split, entry)
						     : (struct tl_split_ranges){ 0 };
	for (ptrdiff_t at = 0; ranges->read < MAX_RANGES; ranges->read++) {
		if (ranges->split ? !tl_split_ranges_next(&split)
				  : (at = dwarf_ranges(entry, at, &base, &start, &end)) <= 0)
			break;
		if (ranges->split) {
			start = split.start;
			end = split.end;
		}
		struct range range = {
			.start = start, .end = end, .entry = *entry, .inner = inner
		};
		if (start && start < end) /* linkers move what they discard to 0 */
			TL_TRY(tl_vec_push(ranges, range));
	}
	return NULL;
}

static struct range *find_range(const struct ranges *ranges, uint64_t address)
{
	size_t past = 0;
	for (size_t end = ranges->count; past < end;) {
		size_t middle = past + (end - past) / 2;
		if (ranges->items[middle].start <= address)
			past = middle + 1;
		else
			end = middle;
	}
	return past && address < ranges->items[past - 1].end ? &ranges->items[past - 1] : NULL;
}

struct tl_error *tl_line_index_create(Dwarf *dwarf, struct tl_line_index **result)
{
	struct tl_line_index *index = *result = calloc(1, sizeof *index);
	if (!index)
		return tl_error_nomem();
	Dwarf_Die entry;
	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;) {
		if (!entry.addr || dwarf_tag(&entry) == DW_TAG_partial_unit)
			continue;
		TL_TRY(tl_vec_push(&index->lists, (struct inner_list){ 0 }));
		TL_TRY(add_ranges(&index->code, &entry, (uint32_t)index->lists.count));
	}
	tl_vec_sort(&index->code, by_start);
	return NULL;
}

static bool may_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type;
}

static struct tl_error *index_functions(struct ranges *functions, Dwarf_Die *parent, int depth)
{
	Dwarf_Die entry;
	for (int ended = depth < MAX_NESTING ? dwarf_child(parent, &entry) : 1; !ended;
	     ended = dwarf_siblingof(&entry, &entry)) {
		int tag = dwarf_tag(&entry);
		if (tag == DW_TAG_subprogram)
			TL_TRY(add_ranges(functions, &entry, 0));
		if (may_hold_functions(tag))
			TL_TRY(index_functions(functions, &entry, depth + 1));
	}
	return NULL;
}

/* Each call comes before those that are inlined into it. */
static struct tl_error *index_calls(struct ranges *calls, Dwarf_Die *parent, int depth)
{
	Dwarf_Die entry;
	for (int ended = depth < MAX_NESTING ? dwarf_child(parent, &entry) : 1; !ended;
	     ended = dwarf_siblingof(&entry, &entry)) {
		int tag = dwarf_tag(&entry);
		if (tag == DW_TAG_inlined_subroutine)
			TL_TRY(add_ranges(calls, &entry, (uint32_t)depth));
		if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
			TL_TRY(index_calls(calls, &entry, depth + 1));
	}
	return NULL;
}

static struct tl_error *index_unit(struct tl_line_index *index,
				   const struct tl_split_search *search, Dwarf_Die *unit,
				   struct inner_list *functions)
{
	const char *split_name = tl_split_name(unit);
	functions->is_indexed_unit = true;
	if (split_name) {
		index->is_split = true;
		TL_TRY(tl_split_unit_open(search, unit, &functions->ranges.split));
	}
	struct tl_split_unit *split = functions->ranges.split;
	if (split)
		index->split_bytes += split->elf->mapping_size + split->elf->unpacked_size;
	else
		functions->missing_unit = split_name;
	TL_TRY(index_functions(&functions->ranges, split ? &split->entry : unit, 0));
	tl_vec_sort(&functions->ranges, by_start);
	return NULL;
}

/* `*calls` is NULL outside any function. */
static struct tl_error *find_calls(struct tl_line_index *index, struct range *code,
				   uint64_t address, const struct ranges **calls)
{
	struct inner_list *functions = &index->lists.items[code->inner - 1];
	struct range *function = find_range(&functions->ranges, address);
	if (function && !function->inner) {
		struct inner_list calls_of = { .ranges.split = functions->ranges.split };
		TL_TRY(tl_vec_push(&index->lists, calls_of));
		function->inner = (uint32_t)index->lists.count;
		TL_TRY(index_calls(&index->lists.items[function->inner - 1].ranges,
				   &function->entry, 0));
	}
	*calls = function ? &index->lists.items[function->inner - 1].ranges : NULL;
	return NULL;
}

static const char *text_of(Dwarf_Die *entry, unsigned attribute)
{
	Dwarf_Attribute found;
	return dwarf_formstring(dwarf_attr_integrate(entry, attribute, &found));
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned attribute, Dwarf_Word if_absent)
{
	Dwarf_Attribute found;
	Dwarf_Word value;
	return dwarf_formudata(dwarf_attr(entry, attribute, &found), &value) == 0 ? value
										  : if_absent;
}

static const char *name_of(Dwarf_Die *entry)
{
	static const unsigned attributes[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					       DW_AT_name };
	const char *name = NULL;
	for (size_t i = 0; !name && i < TL_COUNT(attributes); i++)
		name = text_of(entry, attributes[i]);
	return name ? name : "?";
}

static void add_inlined(struct tl_inline_chain *chain, Dwarf_Die *unit, const struct ranges *calls,
			uint64_t address)
{
	Dwarf_Files *files = NULL;
	dwarf_getsrcfiles(unit, &files, NULL);
	for (size_t i = 0, depth = 0; i < calls->count && chain->count < TL_MAX_INLINE_DEPTH; i++) {
		if (address < calls->items[i].start || address >= calls->items[i].end ||
		    calls->items[i].inner < depth)
			continue;
		Dwarf_Die scope = calls->items[i].entry;
		depth = calls->items[i].inner + 1;
		struct tl_inline_frame *caller = &chain->frames[chain->count++ - 1];
		caller->file = dwarf_filesrc(files, number_of(&scope, DW_AT_call_file, SIZE_MAX),
					     NULL, NULL);
		caller->number = (uint32_t)number_of(&scope, DW_AT_call_line, 0);
		caller[1] = (struct tl_inline_frame){ .function = name_of(&scope),
						      .directory = caller->directory };
	}
}

struct tl_error *tl_line_index_find(struct tl_line_index *index,
				    const struct tl_split_search *search, uint64_t address,
				    struct tl_inline_chain *chain)
{
	struct range *code = find_range(&index->code, address);
	Dwarf_Line *line = code ? dwarf_getsrc_die(&code->entry, address) : NULL;
	chain->count = line != NULL;
	if (!line)
		return NULL;
	Dwarf_Attribute directory;
	chain->frames[0] = (struct tl_inline_frame){
		.directory = dwarf_formstring(dwarf_attr(&code->entry, DW_AT_comp_dir, &directory))
	};
	struct inner_list *functions = &index->lists.items[code->inner - 1];
	if (!functions->is_indexed_unit)
		TL_TRY(index_unit(index, search, &code->entry, functions));
	chain->missing_unit = functions->missing_unit;
	const struct ranges *calls;
	TL_TRY(find_calls(index, code, address, &calls));
	if (calls)
		add_inlined(chain, &code->entry, calls, address);
	int number = 0;
	dwarf_lineno(line, &number);
	chain->frames[chain->count - 1].file = dwarf_linesrc(line, NULL, NULL);
	chain->frames[chain->count - 1].number = (uint32_t)TL_MAX(number, 0);
	return NULL;
}

uint64_t tl_line_index_next(struct tl_line_index *index, uint64_t address)
{
	struct range *code = find_range(&index->code, address);
	Dwarf_Lines *lines;
	size_t end;
	if (!code || dwarf_getsrclines(&code->entry, &lines, &end) != 0)
		return UINT64_MAX;
	uint64_t next = UINT64_MAX;
	for (size_t first = 0; first < end;) {
		size_t middle = first + (end - first) / 2;
		Dwarf_Addr start = 0;
		dwarf_lineaddr(dwarf_onesrcline(lines, middle), &start);
		if (start <= address) {
			first = middle + 1;
		} else {
			end = middle;
			next = start;
		}
	}
	return next;
}

bool tl_line_index_is_split(const struct tl_line_index *index)
{
	return index && index->is_split;
}

uint64_t tl_line_index_weight(const struct tl_line_index *index)
{
	return index ? index->split_bytes : 0;
}

void tl_line_index_destroy(struct tl_line_index *index)
{
	if (!index)
		return;
	for (size_t i = 0; i < index->lists.count; i++) {
		if (index->lists.items[i].is_indexed_unit)
			tl_split_unit_close(index->lists.items[i].ranges.split);
		tl_vec_free(&index->lists.items[i].ranges);
	}
	tl_vec_free(&index->lists);
	tl_vec_free(&index->code);
	free(index);
}
