/*
 * The words in which tables.c describes a table. ROW is the struct of its rows. Each field takes
 * a member, and then any other members of struct tl_field. One of the wrong type does not build,
 * and neither does a text or bytes without a privacy.
 */
#pragma once

#include <stddef.h>

#include "model/table.h"

#define MEMBER(member) (((ROW *)0)->member)
#define VALUE_AT(member) .offset = offsetof(ROW, member), .size = sizeof MEMBER(member)
#define NUMBER_TYPE(member)                                                                        \
	_Generic(MEMBER(member), bool                                                              \
		 : TL_FIELD_FLAG, double                                                           \
		 : TL_FIELD_REAL, int16_t                                                          \
		 : TL_FIELD_SIGNED, int32_t                                                        \
		 : TL_FIELD_SIGNED, int64_t                                                        \
		 : TL_FIELD_SIGNED, uint8_t                                                        \
		 : TL_FIELD_UNSIGNED, uint32_t                                                     \
		 : TL_FIELD_UNSIGNED, uint64_t                                                     \
		 : TL_FIELD_UNSIGNED)
#define STATED(privacy) ((privacy) + 0 * sizeof(char[(privacy) >= TL_PRIVATE ? 1 : -1]))

/* clang-format off */
#define NUMBER_AS(label, member, ...) \
	{ .name = label, .type = NUMBER_TYPE(member), VALUE_AT(member), __VA_ARGS__ }
#define NUMBER(member, ...) NUMBER_AS(#member, member, __VA_ARGS__)
#define CHOICE(member, count, ...) NUMBER(member, REQUIRED, .limit = (count), __VA_ARGS__)

#define CODED_REFERENCE(label, member, table, ...) \
	{ .name = label, .type = _Generic(MEMBER(member), uint32_t: TL_FIELD_REFERENCE), \
	  VALUE_AT(member), .refers_to = TL_TABLE_##table, __VA_ARGS__ }
#define REFERENCE_AS(label, member, table, ...) \
	CODED_REFERENCE(label, member, table, .coding = TL_CODING_NOVEL, __VA_ARGS__)
#define REFERENCE(member, table, ...) REFERENCE_AS(#member, member, table, __VA_ARGS__)

#define TEXT(member, class, ...) \
	{ .name = #member, .type = _Generic(MEMBER(member), const char *: TL_FIELD_TEXT), \
	  .pointer = offsetof(ROW, member), .privacy = STATED(class), .coding = TL_CODING_BYTES, \
	  __VA_ARGS__ }
#define BYTES(label, member, count, most, class, ...) \
	{ .name = label, .type = TL_FIELD_BYTES, .pointer = offsetof(ROW, member), VALUE_AT(count), \
	  .limit = (most) + 1, .privacy = STATED(class), .coding = TL_CODING_BYTES, __VA_ARGS__ }

#define PART(member, table, ...) \
	{ .name = #member, .type = TL_FIELD_PART, .pointer = offsetof(ROW, member), VALUE_AT(member), \
	  .refers_to = TL_TABLE_##table, .coding = TL_CODING_NOVEL, .kept = TL_IN_CAPTURE, __VA_ARGS__ }
#define LIST(member, count, table, ...) \
	{ .name = #count, .type = TL_FIELD_LIST, .pointer = offsetof(ROW, member), VALUE_AT(count), \
	  .refers_to = TL_TABLE_##table, __VA_ARGS__ }
#define OWNER(label, table, ...) \
	{ .name = label, .type = TL_FIELD_OWNER, .refers_to = TL_TABLE_##table, STORED, __VA_ARGS__ }

/* A capture repeats a row in each segment that needs it, and knows it again by this. */
#define LASTING_ID NUMBER(id, DELTA, .kept = TL_IN_CAPTURE)

#define REQUIRED .required = true
#define DELTA .coding = TL_CODING_DELTA
#define STORED .kept = TL_IN_STORE
#define SINCE(version) .since = (version)

/* Defines NAME_fields and NAME_row, for TABLE. */
#define FIELDS(name, ...) \
	typedef ROW name##_row; \
	static const struct tl_field name##_fields[] = { __VA_ARGS__ }; \
	_Static_assert(TL_COUNT(name##_fields) <= TL_MAX_FIELDS, "too many fields"); \
	_Static_assert(sizeof(ROW) <= sizeof(union tl_any_row), "too large a row")
#define TABLE(label, ...) \
	{ .name = #label, .row_size = sizeof(label##_row), .fields = label##_fields, \
	  .field_count = TL_COUNT(label##_fields), __VA_ARGS__ }
/* clang-format on */
