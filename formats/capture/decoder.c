#include "formats/capture/decoder.h"

/* Few enough to stay in the cache from their planes to their rows. */
enum {
	ROWS_AT_ONCE = 512
};

struct column {
	const struct tl_field *field;
	uint64_t coding, last;
	struct tl_cursor bytes;
	uint64_t highest; /* of its values, as unsigned */
	bool has_zero;
};

static void decode_codes(struct column *column, size_t rows, size_t first, size_t count,
			 uint64_t *restrict values)
{
	memset(values, 0, count * sizeof *values);
	for (size_t plane = 0; plane < column->bytes.left / rows; plane++) {
		const unsigned char *restrict bytes = column->bytes.next + plane * rows + first;
		for (size_t i = 0; i < count; i++)
			values[i] |= (uint64_t)bytes[i] << 8 * plane;
	}
	uint64_t last = column->last;
	if (column->coding == TL_CODING_PLAIN) {
		for (size_t i = 0; i < count; i++)
			values[i] += last;
	} else if (column->coding == TL_CODING_DELTA) {
		for (size_t i = 0; i < count; i++)
			values[i] = last += values[i] >> 1 ^ (0 - (values[i] & 1));
	} else {
		for (size_t i = 0; i < count; i++) {
			uint64_t is_new = 0 - (values[i] & 1), half = values[i] >> 1;
			last += (half + 1) & is_new;
			values[i] = (last & is_new) | (half & ~is_new);
		}
	}
	column->last = last;
}

static void decode_numbers(struct column *column, const struct tl_rows *rows, size_t row_size,
			   size_t first, size_t count)
{
	uint64_t values[ROWS_AT_ONCE], highest = column->highest;
	const struct tl_field field = *column->field;
	unsigned char *row = rows->items + first * row_size;
	bool has_zero = column->has_zero;
	decode_codes(column, rows->count, first, count, values);
	for (size_t i = 0; i < count; i++) {
		tl_field_set(&field, row + i * row_size, values[i]);
		highest = TL_MAX(highest, values[i]);
		has_zero |= !values[i];
	}
	column->highest = highest;
	column->has_zero = has_zero;
}

static void decode_bytes(struct column *column, const struct tl_rows *rows, size_t row_size,
			 size_t first, size_t count)
{
	for (size_t i = first; i < first + count; i++) {
		struct tl_cursor value =
			tl_cursor_take(&column->bytes, tl_cursor_varint(&column->bytes));
		void *at = tl_field_at(column->field, rows->items + i * row_size);
		column->highest = TL_MAX(column->highest, value.left);
		column->has_zero |= !value.left;
		if (column->field->type == TL_FIELD_BLOB)
			*(struct tl_dump *)at = (struct tl_dump){ value.next, value.left };
		else if (value.left && !(*(const char **)at = tl_peek_string(value)))
			column->bytes.overrun = true;
	}
}

enum {
	MAX_FIELDS = 16
};

/* By the format's fields. One that is absent has no `field`. */
static bool read_columns(struct tl_cursor *c, const struct tl_table_format *format, uint64_t rows,
			 struct column columns[MAX_FIELDS])
{
	for (const char *name; *(name = tl_cursor_string(c));) {
		struct column column = { .coding = tl_cursor_varint(c) };
		column.last = tl_cursor_varint(c);
		column.bytes = tl_cursor_take(c, tl_cursor_varint(c));
		for (size_t i = 0; format && format->fields[i].name; i++) {
			if (strcmp(name, format->fields[i].name) != 0)
				continue;
			column.field = &format->fields[i];
			columns[i] = column;
			if (column.field->coding == TL_CODING_BYTES
				    ? column.coding != TL_CODING_BYTES
				    : column.coding >= TL_CODING_BYTES ||
					      (rows && (column.bytes.left % rows ||
							column.bytes.left / rows > 8)))
				return false;
		}
	}
	return !c->overrun;
}

static bool is_sound(const struct tl_segment *segment, const struct tl_field *field,
		     const struct column *column)
{
	if (!column->field)
		return !field->required;
	return !column->bytes.overrun && !(field->required && column->has_zero) &&
	       !(field->limit && column->highest >= field->limit) &&
	       !(field->refers_to && column->highest > segment->tables[field->refers_to].count);
}

static struct tl_error *decode_table(struct tl_decoder *decoder, enum tl_capture_table table,
				     size_t count, struct column *columns, bool *sound)
{
	const struct tl_table_format *format = &tl_capture_tables[table];
	struct tl_rows *rows = &decoder->segment.tables[table];
	if (count > rows->capacity)
		TL_TRY(tl_vec_grow(&rows->items, &rows->capacity, count, format->row_size));
	rows->count = count;
	for (size_t i = 0;
	     table == TL_CAPTURE_SAMPLE && decoder->skips_times && format->fields[i].name; i++)
		columns[i].field =
			format->fields[i].type == TL_FIELD_SIGNED ? NULL : columns[i].field;
	for (size_t first = 0; first < count; first += ROWS_AT_ONCE) {
		size_t part = TL_MIN(count - first, (size_t)ROWS_AT_ONCE);
		memset(rows->items + first * format->row_size, 0, part * format->row_size);
		for (struct column *column = columns; column < columns + MAX_FIELDS; column++) {
			if (column->field && column->coding == TL_CODING_BYTES)
				decode_bytes(column, rows, format->row_size, first, part);
			else if (column->field &&
				 (column->bytes.left || column->last || column->field->required))
				decode_numbers(column, rows, format->row_size, first, part);
		}
	}
	for (size_t i = 0; count && format->fields[i].name; i++)
		*sound &= is_sound(&decoder->segment, &format->fields[i], &columns[i]);
	return NULL;
}

static bool has_sound_links(const struct tl_segment *segment)
{
	bool sound = segment->tables[TL_CAPTURE_TRACE].count <= 1;
	for (size_t i = 0; i < segment->tables[TL_CAPTURE_LINE].count; i++) {
		const struct tl_line *line = tl_segment_row(segment, TL_CAPTURE_LINE, i);
		sound &= line->caller <= i && !line->caller == !line->inlined;
	}
	for (size_t i = 0; i < segment->tables[TL_CAPTURE_STACK].count; i++)
		sound &= ((const struct tl_stack *)tl_segment_row(segment, TL_CAPTURE_STACK, i))
				 ->parent <= i;
	uint64_t marks = 0;
	for (size_t i = 0; i < segment->tables[TL_CAPTURE_LISTING].count; i++) {
		struct tl_capture_listing *listing = tl_segment_row(segment, TL_CAPTURE_LISTING, i);
		listing->first_mark = (uint32_t)marks;
		marks += listing->mark_count;
		sound &= listing->code.size != 0;
	}
	return sound && marks <= segment->tables[TL_CAPTURE_MARK].count;
}

static struct tl_error *decode_tables(struct tl_decoder *decoder, uint64_t rows_left, bool *sound)
{
	struct tl_cursor c = tl_cursor_over(decoder->plain.items, decoder->plain.count, false);
	for (enum tl_capture_table next = 0; c.left && *sound;) {
		const char *name = tl_cursor_string(&c);
		uint64_t rows = tl_cursor_varint(&c);
		enum tl_capture_table table = 0;
		while (table < TL_CAPTURE_TABLES &&
		       strcmp(name, tl_capture_tables[table].name) != 0)
			table++;
		bool known = table < TL_CAPTURE_TABLES;
		struct column columns[MAX_FIELDS] = { 0 };
		*sound =
			read_columns(&c, known ? &tl_capture_tables[table] : NULL, rows, columns) &&
			table >= next && (!known || rows <= rows_left);
		if (!*sound || !known)
			continue;
		rows_left -= rows;
		next = table + 1;
		TL_TRY(decode_table(decoder, table, (size_t)rows, columns, sound));
	}
	*sound = *sound && has_sound_links(&decoder->segment);
	return NULL;
}

struct tl_error *tl_decode_segment(struct tl_decoder *decoder, const struct tl_source *source,
				   uint64_t offset, const struct tl_segment_header *header,
				   const char **fault)
{
	struct tl_bytes *packed = &decoder->packed, *plain = &decoder->plain;
	tl_segment_clear(&decoder->segment);
	*fault = "is larger than the format allows";
	if (TL_MAX(header->size, header->packed_size) > TL_MAX_SEGMENT ||
	    header->size > (uint64_t)header->packed_size * TL_MAX_EXPANSION)
		return NULL;
	packed->count = plain->count = 0;
	if (!tl_bytes_grow(packed, (size_t)header->packed_size + 1) ||
	    !tl_bytes_grow(plain, (size_t)header->size + 1) ||
	    (!decoder->zstd && !(decoder->zstd = ZSTD_createDCtx())))
		return tl_error_nomem();
	TL_TRY(tl_source_read(source, offset + TL_SEGMENT_HEADER, packed->items,
			      header->packed_size, &packed->count));
	*fault = "has a wrong checksum";
	if (tl_checksum(packed->items, packed->count) != header->checksum)
		return NULL;
	size_t frame = ZSTD_findFrameCompressedSize(packed->items, packed->count);
	bool sound = !ZSTD_isError(frame) &&
		     ZSTD_decompressDCtx(decoder->zstd, plain->items, header->size, packed->items,
					 frame) == header->size;
	plain->count = header->size;
	TL_TRY(decode_tables(decoder,
			     TL_MIN((uint64_t)header->packed_size * TL_MAX_ROWS_PER_BYTE,
				    (uint64_t)TL_MAX_SEGMENT_ROWS),
			     &sound));
	/* Outside a trace there are only logs and evidence. */
	for (enum tl_capture_table table = 0; !header->trace && table < TL_CAPTURE_LOG; table++)
		sound &= !decoder->segment.tables[table].count;
	*fault = sound && (!header->trace || decoder->segment.tables[TL_CAPTURE_TRACE].count)
			 ? NULL
			 : "is malformed";
	return NULL;
}

void tl_decoder_free(struct tl_decoder *decoder)
{
	ZSTD_freeDCtx(decoder->zstd);
	tl_bytes_free(&decoder->packed);
	tl_bytes_free(&decoder->plain);
	tl_segment_free(&decoder->segment);
}
