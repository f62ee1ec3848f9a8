#include "formats/capture/encoder.h"

#include "base/room.h"

/* zstd has one set of statistics for each block, so a plane of at least this size gets its own. */
enum {
	OWN_BLOCK = 512,
	BYTES_AT_ONCE = TL_ROOM(1 << 18, 1024),
	LEVEL = 3
};

static struct tl_error *pack(struct tl_encoder *encoder, ZSTD_EndDirective directive)
{
	ZSTD_inBuffer input = { encoder->plain.items, encoder->plain.count, 0 };
	for (size_t left = 1; left;) {
		if (encoder->plain.failed ||
		    !tl_bytes_grow(&encoder->result, ZSTD_CStreamOutSize()))
			return tl_error_nomem();
		ZSTD_outBuffer output = { encoder->result.items, encoder->result.capacity,
					  encoder->result.count };
		left = ZSTD_compressStream2(encoder->zstd, &output, &input, directive);
		if (ZSTD_isError(left))
			return tl_error_nomem();
		if (directive == ZSTD_e_continue)
			left = input.size - input.pos;
		encoder->result.count = output.pos;
	}
	encoder->size += encoder->plain.count;
	encoder->plain.count = 0;
	return NULL;
}

static struct tl_error *end_block(struct tl_encoder *encoder)
{
	return encoder->plain.count >= OWN_BLOCK ? pack(encoder, ZSTD_e_flush) : NULL;
}

/* Replaces the values by their codes, and returns the base. */
static uint64_t transform(uint64_t *values, size_t count, enum tl_coding coding)
{
	uint64_t base = values[0];
	if (coding == TL_CODING_PLAIN) {
		for (size_t i = 0; i < count; i++)
			base = (int64_t)values[i] < (int64_t)base ? values[i] : base;
		for (size_t i = 0; i < count; i++)
			values[i] -= base;
		return base;
	}
	if (coding == TL_CODING_DELTA) {
		for (uint64_t i = 0, last = base; i < count; i++) {
			uint64_t step = values[i] - last;
			last = values[i];
			values[i] = step << 1 ^ (0 - (step >> 63));
		}
		return base;
	}
	for (uint64_t i = 0, top = 0; i < count; i++) {
		uint64_t value = values[i];
		values[i] = value > top ? 2 * (value - top) - 1 : 2 * value;
		top = TL_MAX(top, value);
	}
	return 0;
}

static void begin_column(struct tl_bytes *out, const char *name, enum tl_coding coding,
			 uint64_t base, uint64_t size)
{
	tl_bytes_string(out, name);
	tl_bytes_varint(out, coding);
	tl_bytes_varint(out, base);
	tl_bytes_varint(out, size);
}

TL_SPECIALISED void get_each(const struct tl_gatherer *rows, enum tl_table_id table,
			     struct tl_field field, uint8_t size, uint64_t *restrict values)
{
	const struct tl_picked *picked = &rows->tables[table];
	const unsigned char *items = rows->trace->tables[table].items;
	size_t count = picked->count, row_size = tl_tables[table].row_size;
	field.size = size;
	if (picked->positions.count) {
		for (size_t i = 0; i < count; i++)
			values[i] =
				tl_field_get(&field, items + picked->positions.items[i] * row_size);
		return;
	}
	items += picked->first * row_size;
	for (size_t i = 0; i < count; i++)
		values[i] = tl_field_get(&field, items + i * row_size);
}

static void read_column(const struct tl_gatherer *rows, enum tl_table_id table,
			struct tl_field field, uint64_t *restrict values)
{
	size_t count = tl_field_is_position(&field) ? rows->tables[table].count : 0;
	if (field.size == 4)
		get_each(rows, table, field, 4, values);
	else if (field.size == 8)
		get_each(rows, table, field, 8, values);
	else
		get_each(rows, table, field, field.size, values);
	const uint32_t *places = rows->tables[field.refers_to].places.items;
	for (size_t i = 0; i < count; i++)
		values[i] = values[i] ? places[values[i] - 1] : 0;
}

static struct tl_error *encode_numbers(struct tl_encoder *encoder, const struct tl_gatherer *rows,
				       enum tl_table_id table, struct tl_field field)
{
	size_t count = rows->tables[table].count;
	if (tl_field_is_position(&field) && !rows->tables[field.refers_to].count) {
		begin_column(&encoder->plain, field.name, TL_CODING_PLAIN, 0, 0);
		return NULL;
	}
	TL_TRY(tl_vec_reserve(&encoder->values, count));
	uint64_t *values = encoder->values.items;
	read_column(rows, table, field, values);
	uint64_t first = values[0], varies = 0;
	for (size_t i = 0; i < count; i++)
		varies |= values[i] ^ first;
	if (!varies) {
		begin_column(&encoder->plain, field.name, TL_CODING_PLAIN, first, 0);
		return NULL;
	}
	uint64_t base = transform(values, count, field.coding), bits = 0;
	for (size_t i = 0; i < count; i++)
		bits |= values[i];
	unsigned planes = (71 - (unsigned)__builtin_clzll(bits | 1)) / 8;
	begin_column(&encoder->plain, field.name, field.coding, base, planes * count);
	for (unsigned plane = 0; plane < planes; plane++) {
		if (!tl_bytes_grow(&encoder->plain, count))
			return tl_error_nomem();
		unsigned char *restrict out = tl_vec_end(&encoder->plain);
		for (size_t i = 0; i < count; i++)
			out[i] = (unsigned char)(values[i] >> 8 * plane);
		encoder->plain.count += count;
		TL_TRY(end_block(encoder));
	}
	return NULL;
}

static size_t size_of_bytes(const struct tl_field *field, const void *row)
{
	const char *bytes = tl_field_pointer(field, row);
	if (!bytes)
		return 0;
	return field->type == TL_FIELD_TEXT ? strlen(bytes) + 1 : tl_field_get(field, row);
}

/* The column is measured first, so that it need never be in memory whole. */
static struct tl_error *encode_bytes(struct tl_encoder *encoder, const struct tl_gatherer *rows,
				     enum tl_table_id table, const struct tl_field *field)
{
	uint64_t total = 0;
	for (size_t i = 0; i < rows->tables[table].count; i++) {
		size_t size = size_of_bytes(field, tl_gathered_row(rows, table, i));
		size_t varint_size = (size_t)(70 - __builtin_clzll(size | 1)) / 7;
		total += varint_size + size;
	}
	begin_column(&encoder->plain, field->name, TL_CODING_BYTES, 0, total);
	for (size_t i = 0; i < rows->tables[table].count; i++) {
		if (encoder->plain.count >= BYTES_AT_ONCE)
			TL_TRY(pack(encoder, ZSTD_e_continue));
		const void *row = tl_gathered_row(rows, table, i);
		size_t size = size_of_bytes(field, row);
		tl_bytes_varint(&encoder->plain, size);
		tl_bytes_add(&encoder->plain, tl_field_pointer(field, row), size);
	}
	return total >= BYTES_AT_ONCE ? pack(encoder, ZSTD_e_flush) : end_block(encoder);
}

static struct tl_error *encode_table(struct tl_encoder *encoder, const struct tl_gatherer *rows,
				     enum tl_table_id table)
{
	tl_bytes_string(&encoder->plain, tl_tables[table].name);
	tl_bytes_varint(&encoder->plain, rows->tables[table].count);
	struct tl_capture_fields fields = tl_capture_fields(table);
	for (size_t i = 0; i < fields.count; i++) {
		const struct tl_field *field = fields.items[i];
		TL_TRY(field->coding == TL_CODING_BYTES
			       ? encode_bytes(encoder, rows, table, field)
			       : encode_numbers(encoder, rows, table, *field));
	}
	tl_bytes_string(&encoder->plain, "");
	return NULL;
}

struct tl_error *tl_encode_segment(struct tl_encoder *encoder, const struct tl_gatherer *rows,
				   struct tl_segment_header header)
{
	if (!encoder->zstd && !(encoder->zstd = ZSTD_createCCtx()))
		return tl_error_nomem();
	ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, LEVEL);
	struct tl_capture_order order = tl_capture_order();
	uint64_t row_count = 0;
	struct tl_bytes *result = &encoder->result;
	encoder->size = result->count = 0;
	tl_segment_header_encode(&header, result); /* keeps its place */
	for (size_t i = 0; i < order.count; i++) {
		row_count += rows->tables[order.items[i]].count;
		if (rows->tables[order.items[i]].count)
			TL_TRY(encode_table(encoder, rows, order.items[i]));
	}
	TL_TRY(pack(encoder, ZSTD_e_end));
	size_t packed = result->count - TL_SEGMENT_HEADER;
	for (;
	     packed * TL_MAX_ROWS_PER_BYTE < row_count || packed * TL_MAX_EXPANSION < encoder->size;
	     packed += 8)
		tl_bytes_fixed(result, 0, 8);
	TL_TRY(tl_bytes_check(result));
	result->count = 0;
	if (row_count > TL_MAX_SEGMENT_ROWS || TL_MAX(encoder->size, packed) > TL_MAX_SEGMENT)
		return NULL;
	header.major = TL_CAPTURE_MAJOR;
	header.minor = TL_CAPTURE_MINOR;
	header.size = (uint32_t)encoder->size;
	header.packed_size = (uint32_t)packed;
	header.checksum = tl_checksum(result->items + TL_SEGMENT_HEADER, packed);
	tl_segment_header_encode(&header, result);
	result->count += packed;
	return NULL;
}

void tl_encoder_free(struct tl_encoder *encoder)
{
	ZSTD_freeCCtx(encoder->zstd);
	tl_vec_free(&encoder->values);
	tl_bytes_free(&encoder->plain);
	tl_bytes_free(&encoder->result);
	*encoder = (struct tl_encoder){ 0 };
}
