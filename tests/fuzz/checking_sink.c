#include "tests/fuzz/checking_sink.h"

#include <math.h>
#include <stdio.h>

#include "base/hash.h"
#include "model/table.h"

static void require(bool holds, enum tl_table_id table, const char *field, const char *fault)
{
	if (holds)
		return;
	fprintf(stderr, "SUMMARY: sink contract: %s %s %s\n", tl_tables[table].name, field, fault);
	abort();
}

static void check_row(struct checking_sink *checker, enum tl_table_id table, const void *row);

/* The sanitizer checks whatever memchr reads. */
static void touch(const void *bytes, size_t size)
{
	static const void *volatile found;
	if (size)
		found = memchr(bytes, 0xa5, size);
	(void)found;
}

static void check_reference(struct checking_sink *checker, enum tl_table_id table,
			    const struct tl_field *field, uint64_t id)
{
	enum tl_table_id other = field->refers_to;
	if (!tl_table_is_wanted(other, checker->sink.detail))
		return;
	require(id || !field->required, table, field->name, "is missing");
	require(!id || id > checker->forgotten[other], table, field->name,
		"is from before a flush");
	if (other == TL_TABLE_STACK || other == TL_TABLE_EVENT || other == table)
		require(id <= checker->sent[other], table, field->name, "was not sent before");
	checker->used[other] = TL_MAX(checker->used[other], id);
}

static uint64_t take_number(struct checking_sink *checker, const struct tl_field *field,
			    const void *row)
{
	uint64_t number = tl_field_get(field, row);
	checker->digest = tl_hash_step(checker->digest, number);
	return number;
}

static void check_field(struct checking_sink *checker, enum tl_table_id table,
			const struct tl_field *field, const void *row)
{
	switch (field->type) {
	case TL_FIELD_REAL:
		require(isfinite(tl_field_real(field, row)), table, field->name, "is not finite");
		return;
	case TL_FIELD_TEXT: {
		const char *text = tl_field_pointer(field, row);
		require(text || !field->required, table, field->name, "is missing");
		touch(text, text ? strlen(text) : 0);
		return;
	}
	case TL_FIELD_PART:
		if (tl_field_pointer(field, row))
			check_row(checker, field->refers_to, tl_field_pointer(field, row));
		return;
	case TL_FIELD_LIST:
		for (size_t i = 0; i < tl_field_get(field, row); i++)
			check_row(checker, field->refers_to,
				  tl_row_at(field->refers_to, tl_field_pointer(field, row), i));
		return;
	case TL_FIELD_REFERENCE:
		check_reference(checker, table, field, take_number(checker, field, row));
		return;
	case TL_FIELD_BYTES:
		touch(tl_field_pointer(field, row), tl_field_get(field, row));
		return;
	default:
		require(take_number(checker, field, row) < field->limit || !field->limit, table,
			field->name, "is past its limit");
	}
}

static void check_row(struct checking_sink *checker, enum tl_table_id table, const void *row)
{
	TL_EACH_FIELD (field, table)
		if (field->kept != TL_IN_STORE && field->type != TL_FIELD_OWNER &&
		    (!field->is_known || field->is_known(row)))
			check_field(checker, table, field, row);
	require(!tl_tables[table].is_sound || tl_tables[table].is_sound(row), table, "row",
		"is unsound");
}

static void check_id(struct checking_sink *checker, enum tl_table_id table, uint32_t id)
{
	if (table == TL_TABLE_MODULE && id && id <= checker->sent[table])
		return;
	require(id == ++checker->sent[table], table, "id", "is out of order");
}

static void add_within_range(uint64_t *sum, uint64_t more, const char *field)
{
	require(more <= INT64_MAX - *sum, TL_TABLE_SAMPLE, field, "adds up to 2^63");
	*sum += more;
}

static struct tl_error *check_rows(struct tl_sink *sink, enum tl_table_id table, const void *rows,
				   size_t count)
{
	struct checking_sink *checker = (struct checking_sink *)sink;
	require(checker->in_trace || !count || tl_tables[table].scope == TL_OF_TRACE_OR_UPLOAD,
		table, "row", "is outside a trace");
	for (size_t i = 0; i < count; i++) {
		const void *row = tl_row_at(table, rows, i);
		check_row(checker, table, row);
		if (tl_tables[table].ids != TL_NO_IDS)
			check_id(checker, table, *(const uint32_t *)row);
		if (table == TL_TABLE_EVENT)
			TL_TRY(tl_vec_push(&checker->periods, 0));
		if (table != TL_TABLE_SAMPLE)
			continue;
		const struct tl_sample *sample = row;
		add_within_range(&checker->periods.items[sample->event - 1], sample->period,
				 "period");
		add_within_range(&checker->samples, tl_sample_count(sample), "count");
		sink->wants_flush = checker->flushes_often;
	}
	return NULL;
}

static struct tl_error *begin_trace(struct tl_sink *sink, const char *name, const char *format)
{
	struct checking_sink *checker = (struct checking_sink *)sink;
	require(!checker->in_trace, TL_TABLE_TRACE, "row", "begins inside another");
	check_row(checker, TL_TABLE_TRACE, &(struct tl_trace){ .name = name, .format = format });
	checker->in_trace = true;
	return NULL;
}

static struct tl_error *flush(struct tl_sink *sink)
{
	struct checking_sink *checker = (struct checking_sink *)sink;
	for (enum tl_table_id table = 0; table < TL_TABLE_COUNT; table++) {
		require(checker->used[table] <= checker->sent[table], table, "row",
			"was used but never sent");
		if (tl_tables[table].ids == TL_FORGOTTEN_IDS)
			checker->forgotten[table] = checker->sent[table];
	}
	sink->wants_flush = false;
	return NULL;
}

static struct tl_error *end_trace(struct tl_sink *sink, const struct tl_trace_totals *totals)
{
	struct checking_sink *checker = (struct checking_sink *)sink;
	require(checker->in_trace, TL_TABLE_TRACE, "row", "ends without a beginning");
	TL_TRY(flush(sink));
	tl_vec_free(&checker->periods);
	uint64_t digest = checker->digest;
	*checker = checking_sink_for(sink->detail, checker->flushes_often);
	checker->digest = digest;
	return NULL;
}

struct checking_sink checking_sink_for(unsigned detail, bool flushes_often)
{
	return (struct checking_sink){ .sink = { .detail = detail,
						 .begin_trace = begin_trace,
						 .rows = check_rows,
						 .flush = flush,
						 .end_trace = end_trace },
				       .flushes_often = flushes_often };
}

void checking_sink_finish(struct checking_sink *checker, bool is_whole)
{
	require(!is_whole || !checker->in_trace, TL_TABLE_TRACE, "row", "never ends");
	tl_vec_free(&checker->periods);
}
