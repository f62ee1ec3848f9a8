/*
 * Writes a new store's rows straight into SQLite's file format (sqlite.org/fileformat2.html).
 * Rows arrive in the order of their ids and the tables have no indexes, so each b-tree can be
 * built from its leaves up, which is several times faster than INSERT. SQLite itself makes the
 * schema pages.
 */
#pragma once

#include "base/value.h"
#include "formats/store/columns.h"

struct tl_bulk;

/* `fd` is an empty file. */
struct tl_error *tl_bulk_create(int fd, struct tl_bulk **result);
/* Adds a row with the table's next id. `values` are the columns after the id. */
struct tl_error *tl_bulk_add(struct tl_bulk *bulk, enum tl_table_id table,
			     const struct tl_value *values, size_t count);
/* Also the id of the table's last row. */
int64_t tl_bulk_count(const struct tl_bulk *bulk, enum tl_table_id table);
/* Makes the file a valid database of `*size` bytes. */
struct tl_error *tl_bulk_finish(struct tl_bulk *bulk, uint64_t *size);
/* Lets the disk have the pages while later ones are made. */
void tl_bulk_expect_sync(struct tl_bulk *bulk);
/* If one is expected and much was written, has a helper sync that. */
void tl_bulk_sync_ahead(struct tl_bulk *bulk);
void tl_bulk_destroy(struct tl_bulk *bulk);
