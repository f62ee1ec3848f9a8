/* The store's tables and views. docs/store.md describes them for users. */
#pragma once

#include "base/error.h"

#include <sqlite3.h>
#include <stdbool.h>

#define TL_STORE_APPLICATION_ID 0x544c5442 /* "TLTB" */
#define TL_STORE_VERSION 1

enum tl_store_table {
	TL_TABLE_TRACE,
	TL_TABLE_PROPERTY,
	TL_TABLE_EVENT,
	TL_TABLE_THREAD,
	TL_TABLE_MODULE,
	TL_TABLE_MAPPING,
	TL_TABLE_FUNCTION,
	TL_TABLE_SOURCE,
	TL_TABLE_LINE,
	TL_TABLE_LISTING,
	TL_TABLE_MARK,
	TL_TABLE_LOCATION,
	TL_TABLE_STACK,
	TL_TABLE_SAMPLE,
	TL_TABLE_ACCESS,
	TL_TABLE_DUMP,
	TL_TABLE_STACK_TOTAL,
	TL_TABLE_LEAF_TOTAL,
	TL_TABLE_ACCESS_TOTAL,
	TL_TABLE_CHUNK,
	TL_TABLE_COUNTER,
	TL_TABLE_ATTACHMENT,
	TL_TABLE_EVIDENCE,
	TL_TABLE_COUNT
};

const char *tl_schema_table_name(enum tl_store_table table);
const char *tl_schema_table_sql(enum tl_store_table table);
/* Whether it is one of our tables or views. */
bool tl_schema_has(const char *name);

struct tl_error *tl_schema_create(sqlite3 *db);
/*
 * Refuses a database that is not a store of this version, or whose tables or views were
 * redefined: a view in a table's place could loop for ever. Objects that a user added are fine.
 */
struct tl_error *tl_schema_check(sqlite3 *db);
