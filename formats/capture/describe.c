#include "formats/capture/describe.h"

#include "formats/capture/decoder.h"
#include "formats/capture/index.h"

static void add_field(struct tl_record *shown, const struct tl_field *field, void *row)
{
	const void *at = tl_field_at(field, row);
	const char *name = strcmp(field->name, "offset") == 0 ? "file_offset" : field->name;
	if (field->type == TL_FIELD_STRING)
		tl_record_add(shown, name, tl_string(*(const char *const *)at));
	else if (field->type == TL_FIELD_BLOB)
		tl_record_add(shown, name,
			      tl_blob(((const struct tl_dump *)at)->bytes,
				      ((const struct tl_dump *)at)->size));
	else if (field->type == TL_FIELD_REAL)
		tl_record_add(shown, name, tl_real(*(const double *)at));
	else if (field->type == TL_FIELD_BOOL)
		tl_record_add(shown, name, tl_boolean(tl_field_get(field, row)));
	else if (name != field->name || strcmp(name, "address") == 0)
		tl_record_add_address(shown, name, tl_field_get(field, row));
	else if (!field->refers_to || tl_field_get(field, row))
		tl_record_add_number(shown, name, (int64_t)tl_field_get(field, row));
}

static struct tl_error *show_rows(const struct tl_segment *segment, uint64_t offset,
				  struct tl_record_visitor visitor)
{
	for (enum tl_capture_table table = 0; table < TL_CAPTURE_TABLES; table++) {
		for (size_t i = 0; i < segment->tables[table].count; i++) {
			struct tl_record shown = { tl_capture_tables[table].name, offset };
			tl_record_add_number(&shown, "row", (int64_t)i + 1);
			for (const struct tl_field *field = tl_capture_tables[table].fields;
			     field->name; field++)
				add_field(&shown, field, tl_segment_row(segment, table, i));
			TL_TRY(visitor.visit(visitor.context, &shown));
		}
	}
	return NULL;
}

static struct tl_error *show_entry(const struct tl_source *source,
				   const struct tl_index_entry *entry, struct tl_decoder *decoder,
				   struct tl_record_visitor visitor)
{
	const struct tl_segment_header *header = &entry->header;
	const char *fault = entry->kind == TL_ENTRY_CUT ? "cut short" : "no segment";
	if (entry->kind == TL_ENTRY_SEGMENT)
		TL_TRY(tl_decode_segment(decoder, source, entry->offset, header, &fault));
	struct tl_record shown = { fault ? "damage" : "segment", entry->offset };
	tl_record_add_number(&shown, "size", (int64_t)entry->size);
	tl_record_add(&shown, "fault", tl_string(fault));
	if (header->major) {
		tl_record_add_number(&shown, "major", header->major);
		tl_record_add_number(&shown, "minor", header->minor);
		tl_record_add_address(&shown, "capture", header->capture);
		tl_record_add_number(&shown, "sequence", header->sequence);
		tl_record_add_number(&shown, "trace", header->trace);
		tl_record_add_number(&shown, "unpacked_size", header->size);
		tl_record_add(&shown, "last", tl_boolean(header->flags & TL_SEGMENT_IS_LAST));
	}
	TL_TRY(visitor.visit(visitor.context, &shown));
	return fault ? NULL : show_rows(&decoder->segment, entry->offset, visitor);
}

struct tl_error *tl_capture_show(const struct tl_source *source, struct tl_record_visitor visitor,
				 struct tl_progress *progress)
{
	struct tl_capture_index index = { 0 };
	struct tl_decoder decoder = { 0 };
	struct tl_error *err = tl_capture_index_file(&index, source, 0, progress);
	for (size_t i = 0; i < index.count && !err; i++)
		err = show_entry(source, &index.items[i], &decoder, visitor);
	tl_decoder_free(&decoder);
	tl_vec_free(&index);
	return err;
}
