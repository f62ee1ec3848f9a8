#include "formats/pprof/profile.h"

#include "base/protobuf.h"
#include "base/room.h"

enum {
	WINDOW = TL_ROOM(1 << 16, 256),
	MAX_FIELD_HEAD = 20,
	MAX_FIELD = 16 << 20,
	MAX_TABLE_BYTES = 128 << 20,
	MAX_PROBED_FIELDS = 1 << 22,
	LAST_NUMBER = 7 /* of the fields that we read of a table's entry */
};

/* The file's fields, one at a time. */
struct fields {
	const struct tl_source *source;
	uint64_t offset, start; /* of the next field, and of the window */
	TL_VEC(unsigned char) window;
	bool is_cut;
	struct tl_error *err;
};

static struct tl_cursor look_ahead(struct fields *fields, size_t wanted)
{
	size_t left = (size_t)TL_MIN(wanted, fields->source->size - fields->offset);
	if (fields->offset + left > fields->start + fields->window.count) {
		size_t size = TL_MAX(wanted, (size_t)WINDOW);
		fields->start = fields->offset;
		fields->window.count = 0;
		fields->err = tl_vec_reserve(&fields->window, size);
		if (!fields->err)
			fields->err =
				tl_source_read(fields->source, fields->start, fields->window.items,
					       size, &fields->window.count);
	}
	return tl_cursor_at(tl_cursor_over(fields->window.items, fields->window.count, false),
			    fields->offset - fields->start);
}

static bool has_its_type(uint64_t number, uint64_t type)
{
	if (number <= TL_PPROF_STRING || number == TL_PPROF_PERIOD_TYPE)
		return number && type == TL_WIRE_DELIMITED;
	return type == TL_WIRE_VARINT ||
	       (type == TL_WIRE_DELIMITED &&
		(number == TL_PPROF_COMMENT || number > TL_PPROF_DEFAULT_TYPE));
}

/* False at the end, and at what is no field of a profile. */
static bool next_field(struct fields *fields, struct tl_proto_field *field)
{
	struct tl_cursor head = look_ahead(fields, MAX_FIELD_HEAD);
	uint64_t key = tl_cursor_varint(&head), value = tl_cursor_varint(&head),
		 size = (key & 7) == TL_WIRE_DELIMITED ? value : 0;
	if (fields->err || !has_its_type(key >> 3, key & 7) || size > MAX_FIELD)
		return false;
	struct tl_cursor bytes = look_ahead(fields, MAX_FIELD_HEAD + (size_t)size);
	size_t before = bytes.left;
	fields->is_cut = !tl_proto_next(&bytes, field);
	if (fields->is_cut)
		return false;
	fields->offset += before - bytes.left;
	return true;
}

static struct tl_error *finish_fields(struct fields *fields)
{
	tl_vec_free(&fields->window);
	return fields->err;
}

/* The numbers of a message, by field. */
struct numbers {
	uint64_t of[LAST_NUMBER + 1];
	bool has_others, is_damaged;
};

static struct numbers numbers_in(struct tl_cursor message)
{
	struct numbers numbers = { 0 };
	for (struct tl_proto_field field; tl_proto_next(&message, &field);) {
		if (field.number <= LAST_NUMBER && field.type == TL_WIRE_VARINT)
			numbers.of[field.number] = field.value;
		else
			numbers.has_others = true;
	}
	numbers.is_damaged = message.overrun;
	return numbers;
}

/* One that is damaged gets no values. */
static struct tl_error *parse_sample(struct tl_cursor message, struct tl_pprof_sample *sample)
{
	bool is_damaged = false;
	sample->locations.count = sample->value_count = sample->label_count = 0;
	for (struct tl_proto_field field; tl_proto_next(&message, &field);) {
		uint64_t number;
		while (field.number == 1 && tl_proto_next_number(&field, &number))
			TL_TRY(tl_vec_push(&sample->locations, number));
		for (; field.number == 2 && tl_proto_next_number(&field, &number);
		     sample->value_count++)
			if (sample->value_count < TL_PPROF_MAX_TYPES)
				sample->values[sample->value_count] = (int64_t)number;
		if (field.number == 3 && sample->label_count < TL_PPROF_MAX_LABELS) {
			struct numbers label = numbers_in(field.bytes);
			sample->labels[sample->label_count++] =
				(struct tl_pprof_label){ .key = label.of[1],
							 .text = label.of[2],
							 .number = (int64_t)label.of[3] };
		}
		is_damaged |= field.bytes.overrun;
	}
	if (is_damaged || message.overrun)
		sample->value_count = 0;
	return NULL;
}

/*
 * There is no magic. A profile has sample types, and its first string is empty. A cut may have
 * taken the strings, which mostly come last; then its samples must fit the types.
 */
bool tl_is_pprof(const struct tl_source *source)
{
	struct fields fields = { .source = source };
	struct tl_pprof_sample sample = { 0 };
	struct tl_proto_field field;
	size_t types = 0, fitting = 0, others = 0;
	bool has_strings = false, is_sound = true;
	for (size_t seen = 0; is_sound && !(types && has_strings) && seen < MAX_PROBED_FIELDS &&
			      next_field(&fields, &field);
	     seen++) {
		if (field.number == TL_PPROF_SAMPLE_TYPE) {
			struct numbers type = numbers_in(field.bytes);
			is_sound = (type.of[1] || type.of[2]) && type.of[1] < UINT32_MAX &&
				   !type.has_others && !type.is_damaged;
			types++;
		} else if (field.number == TL_PPROF_STRING && !has_strings) {
			is_sound = has_strings = !field.bytes.left;
		} else if (field.number == TL_PPROF_SAMPLE) {
			fields.err = parse_sample(field.bytes, &sample);
			bool fits = sample.locations.count && sample.value_count == types;
			is_sound = !fields.err;
			fitting += fits;
			others += !fits;
		} else if (field.number > TL_PPROF_DEFAULT_TYPE + 1) {
			is_sound = types != 0;
		}
	}
	tl_vec_free(&sample.locations);
	tl_error_free(finish_fields(&fields));
	return is_sound && types && (has_strings || fitting > 2 + others);
}

static struct tl_error *survey_sample(struct tl_pprof *profile, struct tl_cursor message,
				      struct tl_pprof_sample *sample)
{
	TL_TRY(parse_sample(message, sample));
	for (size_t i = 0; i < TL_MIN(sample->value_count, (size_t)TL_PPROF_MAX_TYPES); i++)
		profile->negative_values |= (uint64_t)(sample->values[i] < 0) << i;
	for (size_t i = 0; i < sample->label_count; i++) {
		const uint64_t *key = &sample->labels[i].key;
		if (profile->label_keys.count == TL_PPROF_MAX_LABELS)
			profile->has_more_labels |= !tl_map_find(&profile->label_keys, key);
		else if (!tl_map_intern(&profile->label_keys, key, NULL))
			return tl_error_nomem();
	}
	return NULL;
}

static struct tl_error *add_type(struct tl_pprof *profile, struct numbers type)
{
	if (profile->types.count == TL_PPROF_MAX_TYPES)
		return tl_error_new(TL_E_UNSUPPORTED,
				    "a pprof profile of more than %d sample types",
				    TL_PPROF_MAX_TYPES);
	return tl_vec_push(&profile->types,
			   (struct tl_pprof_type){ .name = type.of[1], .unit = type.of[2] });
}

static struct tl_error *add_mapping(struct tl_pprof *profile, struct numbers numbers)
{
	struct tl_pprof_mapping *mapping = tl_map_intern(&profile->mappings, &numbers.of[1], NULL);
	if (!mapping)
		return tl_error_nomem();
	mapping->start = numbers.of[2];
	mapping->offset = numbers.of[4];
	mapping->file = numbers.of[5];
	return NULL;
}

static struct tl_error *add_function(struct tl_pprof *profile, struct numbers numbers)
{
	struct tl_pprof_function *function =
		tl_map_intern(&profile->functions, &numbers.of[1], NULL);
	if (!function)
		return tl_error_nomem();
	function->name = numbers.of[2];
	function->symbol = numbers.of[3];
	function->file = numbers.of[4];
	return NULL;
}

static struct tl_error *add_location(struct tl_pprof *profile, struct tl_cursor message)
{
	struct numbers numbers = numbers_in(message);
	struct tl_pprof_location *location =
		tl_map_intern(&profile->locations, &numbers.of[1], NULL);
	if (!location)
		return tl_error_nomem();
	location->mapping = numbers.of[2];
	location->address = numbers.of[3];
	location->first_line = profile->lines.count;
	for (struct tl_proto_field field; tl_proto_next(&message, &field);) {
		if (field.number != 4)
			continue;
		numbers = numbers_in(field.bytes);
		TL_TRY(tl_vec_push(&profile->lines,
				   (struct tl_pprof_line){ .function = numbers.of[1],
							   .number = numbers.of[2] }));
		profile->table_bytes += sizeof *profile->lines.items;
	}
	location->line_count = profile->lines.count - location->first_line;
	return NULL;
}

static struct tl_error *add_string(struct tl_pprof *profile, struct tl_cursor bytes)
{
	const char *text = tl_arena_copy_n(&profile->texts, (const char *)bytes.next, bytes.left);
	profile->table_bytes += bytes.left;
	return text ? tl_vec_push(&profile->strings, text) : tl_error_nomem();
}

static struct tl_error *add_field(struct tl_pprof *profile, const struct tl_proto_field *field)
{
	profile->table_bytes += sizeof(struct tl_pprof_location);
	if (profile->table_bytes > MAX_TABLE_BYTES)
		return tl_error_new(TL_E_UNSUPPORTED,
				    "a pprof profile with more than %d MiB of names and locations",
				    MAX_TABLE_BYTES >> 20);
	switch (field->number) {
	case TL_PPROF_SAMPLE_TYPE:
		return add_type(profile, numbers_in(field->bytes));
	case TL_PPROF_MAPPING:
		return add_mapping(profile, numbers_in(field->bytes));
	case TL_PPROF_LOCATION:
		return add_location(profile, field->bytes);
	case TL_PPROF_FUNCTION:
		return add_function(profile, numbers_in(field->bytes));
	case TL_PPROF_STRING:
		return add_string(profile, field->bytes);
	case TL_PPROF_TIME:
		profile->time = field->value;
		return NULL;
	case TL_PPROF_DURATION:
		profile->duration = field->value;
		return NULL;
	case TL_PPROF_DEFAULT_TYPE:
		profile->default_type = field->value;
		return NULL;
	default:
		return NULL;
	}
}

struct tl_error *tl_pprof_read_tables(struct tl_pprof *profile, const struct tl_source *source)
{
	struct fields fields = { .source = source };
	struct tl_pprof_sample sample = { 0 };
	for (struct tl_proto_field field; !fields.err && next_field(&fields, &field);)
		fields.err = field.number == TL_PPROF_SAMPLE
				     ? survey_sample(profile, field.bytes, &sample)
				     : add_field(profile, &field);
	profile->readable = fields.offset;
	profile->is_cut = fields.is_cut;
	tl_vec_free(&sample.locations);
	return finish_fields(&fields);
}

struct tl_error *tl_pprof_read_samples(const struct tl_source *source, tl_pprof_visitor *visit,
				       void *context)
{
	struct fields fields = { .source = source };
	struct tl_pprof_sample sample = { 0 };
	for (struct tl_proto_field field; !fields.err && next_field(&fields, &field);) {
		if (field.number != TL_PPROF_SAMPLE)
			continue;
		sample.offset = fields.offset;
		fields.err = parse_sample(field.bytes, &sample);
		if (!fields.err)
			fields.err = visit(context, &sample);
	}
	tl_vec_free(&sample.locations);
	return finish_fields(&fields);
}

void tl_pprof_free(struct tl_pprof *profile)
{
	tl_vec_free(&profile->types);
	tl_vec_free(&profile->strings);
	tl_map_free(&profile->mappings);
	tl_map_free(&profile->functions);
	tl_map_free(&profile->locations);
	tl_vec_free(&profile->lines);
	tl_map_free(&profile->label_keys);
	tl_arena_free(&profile->texts);
}
