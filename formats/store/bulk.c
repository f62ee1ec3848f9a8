#include "formats/store/bulk.h"

#include "base/source.h"
#include "base/threads.h"
#include "base/vec.h"
#include "formats/store/pages.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	BUFFERED_PAGES = 64,
	WRITE_BACK = 4 << 20, /* bytes */
	WORTH_SYNCING = 4 * WRITE_BACK,
	LOCK_PAGE = (1 << 30) / PAGE + 1, /* SQLite keeps the page at 1 GiB for its locks */
	MAX_CHILDREN = (PAGE - TL_INTERIOR_HEADER) / (2 + 4 + TL_MAX_VARINT),

	/* How much of a long record stays on its leaf. */
	MAX_LOCAL = PAGE - 35,
	MIN_LOCAL = (PAGE - 12) * 32 / 255 - 23,
};

_Static_assert(2 + TL_MAX_STORE_COLUMNS + 4 * TL_MAX_FIELDS < 128,
	       "a record header's size must fit one byte");

struct page {
	unsigned char bytes[PAGE];
	unsigned cells;
	unsigned content; /* cells fill the page from its end down to here */
};

struct child {
	int64_t last_id;
	uint32_t page;
};

struct tree {
	uint32_t root;
	int64_t rows;
	struct page leaf;
	TL_VEC(struct child) children;
};

struct tl_bulk {
	int fd;
	bool expects_sync;
	uint64_t written_back, synced_ahead;
	struct tl_helper syncer;
	int sync_failure; /* an errno, which the system tells only once */
	uint32_t next_page;
	uint32_t buffered; /* the pages before `next_page` that are not yet written */
	TL_VEC(unsigned char) record;
	struct tree trees[TL_TABLE_COUNT];
	unsigned char buffer[BUFFERED_PAGES][PAGE];
};

static void put_u16(unsigned char *at, unsigned value)
{
	at[0] = (unsigned char)(value >> 8);
	at[1] = (unsigned char)value;
}

static void put_u32(unsigned char *at, uint32_t value)
{
	value = htobe32(value);
	memcpy(at, &value, sizeof value);
}

/* Sizes and ids stay below 2^56, so the varint's irregular ninth byte never occurs. */
static unsigned varint_size(uint64_t value)
{
	return (unsigned)(70 - __builtin_clzll(value | 1)) / 7;
}

static unsigned char *put_varint(unsigned char *at, uint64_t value)
{
	for (unsigned shift = 7 * (varint_size(value) - 1); shift; shift -= 7)
		*at++ = (unsigned char)(value >> shift | 0x80);
	*at++ = value & 0x7f;
	return at;
}

static unsigned char *put_varint_before(unsigned char *end, uint64_t value)
{
	*--end = value & 0x7f;
	while (value >>= 7)
		*--end = (unsigned char)(value | 0x80);
	return end;
}

static struct tl_error *write_buffer(struct tl_bulk *bulk)
{
	uint32_t count = bulk->buffered;
	bulk->buffered = 0;
	uint64_t end = (uint64_t)(bulk->next_page - 1) * PAGE;
	TL_TRY(tl_write_at(bulk->fd, end - (uint64_t)count * PAGE, bulk->buffer,
			   (size_t)count * PAGE));
	/* Only a hint: the sync itself tells of any failure. */
	if (bulk->expects_sync && end - bulk->written_back >= WRITE_BACK) {
		sync_file_range(bulk->fd, (off_t)bulk->written_back,
				(off_t)(end - bulk->written_back), SYNC_FILE_RANGE_WRITE);
		bulk->written_back = end;
	}
	return NULL;
}

void tl_bulk_expect_sync(struct tl_bulk *bulk)
{
	bulk->expects_sync = true;
}

static void *sync_file(void *context)
{
	struct tl_bulk *bulk = context;
	if (fdatasync(bulk->fd) != 0)
		bulk->sync_failure = errno;
	return NULL;
}

void tl_bulk_sync_ahead(struct tl_bulk *bulk)
{
	if (bulk->written_back - bulk->synced_ahead < WORTH_SYNCING)
		return;
	bulk->synced_ahead = bulk->written_back;
	tl_helper_join(&bulk->syncer);
	tl_helper_start(&bulk->syncer, sync_file, bulk);
}

/* The number that the next page added after page `number` gets. */
static uint32_t page_after(uint32_t number)
{
	return number + 1 == LOCK_PAGE ? number + 2 : number + 1;
}

static struct tl_error *add_page(struct tl_bulk *bulk, const unsigned char *bytes, uint32_t *number)
{
	*number = page_after(bulk->next_page - 1);
	if (*number > INT32_MAX)
		return tl_error_new(TL_E_LIMIT, "the store would be larger than 8 TiB");
	if (bulk->buffered == BUFFERED_PAGES || *number != bulk->next_page)
		TL_TRY(write_buffer(bulk));
	memcpy(bulk->buffer[bulk->buffered++], bytes, PAGE);
	bulk->next_page = *number + 1;
	return NULL;
}

static unsigned char *add_cell(struct page *page, unsigned header_size, unsigned size)
{
	page->content -= size;
	put_u16(page->bytes + header_size + (size_t)2 * page->cells++, page->content);
	return page->bytes + page->content;
}

static void seal(struct page *page, unsigned char type, unsigned header_size)
{
	page->bytes[0] = type;
	put_u16(page->bytes + TL_CELL_COUNT_AT, page->cells);
	put_u16(page->bytes + 5, page->content);
	unsigned used = header_size + 2 * page->cells;
	memset(page->bytes + used, 0, page->content - used);
}

static struct tl_error *close_leaf(struct tl_bulk *bulk, struct tree *tree)
{
	struct child child = { .last_id = tree->rows };
	seal(&tree->leaf, TL_LEAF_PAGE, TL_LEAF_HEADER);
	TL_TRY(add_page(bulk, tree->leaf.bytes, &child.page));
	tree->leaf.cells = 0;
	tree->leaf.content = PAGE;
	return tl_vec_push(&tree->children, child);
}

/* Returns its serial type. 0 and 1 are types of their own, and most ids in a row are one of them.
 */
static inline unsigned measure_integer(int64_t value, size_t *size)
{
	static const unsigned char sizes[] = { 0, 0, 1, 2, 3, 4, 6, 6, 8, 8 },
				   types[] = { 8, 9, 1, 2, 3, 4, 5, 5, 6, 6 };
	uint64_t by_bytes = 2 + (uint64_t)(63 - __builtin_clrsbll(value)) / 8;
	uint64_t kind = (uint64_t)value <= 1 ? (uint64_t)value : by_bytes;
	*size = sizes[kind];
	return types[kind];
}

static uint64_t string_type(const struct tl_value *value)
{
	return (uint64_t)value->size * 2 + (value->type == TL_TEXT ? 13 : 12);
}

static struct tl_error *encode_record(struct tl_bulk *bulk, const struct tl_value *values,
				      size_t count)
{
	size_t header_size = 2 + count, room = 8 * (count + 1);
	for (size_t i = 0; i < count; i++) {
		if (values[i].type >= TL_TEXT) {
			header_size += varint_size(string_type(&values[i])) - 1;
			room += values[i].size;
		}
	}

	TL_TRY(tl_vec_reserve(&bulk->record, header_size + room));
	unsigned char *header = bulk->record.items, *body = header + header_size;
	*header++ = (unsigned char)header_size;
	*header++ = 0; /* the id column is the row's key, and is stored as null */
	for (const struct tl_value *value = values; value < values + count; value++) {
		size_t size = 0;
		if (value->type == TL_INTEGER || value->type == TL_BOOLEAN) {
			uint64_t bytes = htobe64((uint64_t)value->integer);
			*header++ = (unsigned char)measure_integer(value->integer, &size);
			memcpy(body, (const char *)&bytes + sizeof bytes - size, size);
		} else if (value->type == TL_NULL) {
			*header++ = 0;
		} else if (value->type == TL_REAL) {
			uint64_t bits = htobe64((uint64_t)value->integer);
			memcpy(body, &bits, size = sizeof bits);
			*header++ = 7;
		} else {
			memcpy(body, value->bytes, size = value->size);
			header = put_varint(header, string_type(value));
		}
		body += size;
	}
	bulk->record.count = (size_t)(body - bulk->record.items);
	return NULL;
}

/*
 * Nearly all rows hold only integers and nulls. Such a cell is written where it belongs, from its
 * end: each integer as 8 bytes, of which the next one overwrites those that do not count.
 */
static inline bool add_integers(struct tree *tree, const struct tl_value *restrict values,
				size_t count)
{
	struct page *leaf = &tree->leaf;
	size_t most = 2 * TL_MAX_VARINT + 2 + 9 * count;
	if (TL_LEAF_HEADER + 2 * (leaf->cells + 1) + most > leaf->content)
		return false;
	unsigned char types[TL_MAX_STORE_COLUMNS], *end = leaf->bytes + leaf->content, *at = end;
	for (size_t i = count; i--;) {
		size_t size = 0;
		uint64_t bytes = htobe64((uint64_t)values[i].integer);
		if (values[i].type > TL_INTEGER)
			return false;
		types[i] = values[i].type == TL_NULL
				   ? 0
				   : (unsigned char)measure_integer(values[i].integer, &size);
		memcpy(at - sizeof bytes, &bytes, sizeof bytes);
		at -= size;
	}
	/* Not as a copy, which would wait for those stores. */
	for (size_t i = count; i--;)
		*--at = ((const volatile unsigned char *)types)[i];
	*--at = 0;
	*--at = (unsigned char)(2 + count);
	uint64_t size = (uint64_t)(end - at);
	at = put_varint_before(put_varint_before(at, (uint64_t)++tree->rows), size);
	add_cell(leaf, TL_LEAF_HEADER, (unsigned)(end - at));
	return true;
}

static struct tl_error *add_overflow(struct tl_bulk *bulk, const unsigned char *bytes, size_t size,
				     uint32_t *first)
{
	*first = page_after(bulk->next_page - 1);
	for (uint32_t number = *first; size; number = page_after(number)) {
		unsigned char page[PAGE] = { 0 };
		size_t part = TL_MIN(size, (size_t)PAGE - 4);
		put_u32(page, part < size ? page_after(number) : 0);
		memcpy(page + 4, bytes, part);
		TL_TRY(add_page(bulk, page, &number));
		bytes += part;
		size -= part;
	}
	return NULL;
}

static __attribute__((noinline)) struct tl_error *
add_record(struct tl_bulk *bulk, struct tree *tree, const struct tl_value *values, size_t count)
{
	TL_TRY(encode_record(bulk, values, count));
	const unsigned char *record = bulk->record.items;
	size_t size = bulk->record.count;
	size_t local = size;
	uint32_t overflow = 0;
	if (size > MAX_LOCAL) {
		local = MIN_LOCAL + (size - MIN_LOCAL) % (PAGE - 4);
		local = local <= MAX_LOCAL ? local : MIN_LOCAL;
		TL_TRY(add_overflow(bulk, record + local, size - local, &overflow));
	}
	uint64_t id = (uint64_t)tree->rows + 1;
	unsigned cell_size =
		varint_size(size) + varint_size(id) + (unsigned)local + (overflow ? 4 : 0);
	if (TL_LEAF_HEADER + 2 * (tree->leaf.cells + 1) + cell_size > tree->leaf.content)
		TL_TRY(close_leaf(bulk, tree));
	unsigned char *cell =
		put_varint(put_varint(add_cell(&tree->leaf, TL_LEAF_HEADER, cell_size), size), id);
	memcpy(cell, record, local);
	if (overflow)
		put_u32(cell + local, overflow);
	tree->rows++;
	return NULL;
}

struct tl_error *tl_bulk_add(struct tl_bulk *bulk, enum tl_table_id table,
			     const struct tl_value *values, size_t count)
{
	struct tree *tree = &bulk->trees[table];
	if (count > TL_MAX_STORE_COLUMNS)
		return tl_error_new(TL_E_LIMIT, "a row has too many columns");
	/* SQLite takes a column past the end of a record for null. */
	while (count > 1 && values[count - 1].type == TL_NULL)
		count--;
	return add_integers(tree, values, count) ? NULL : add_record(bulk, tree, values, count);
}

int64_t tl_bulk_count(const struct tl_bulk *bulk, enum tl_table_id table)
{
	return bulk->trees[table].rows;
}

static void fill_interior(struct page *page, const struct child *children, size_t count)
{
	*page = (struct page){ .content = PAGE };
	for (size_t i = 0; i + 1 < count; i++) {
		uint64_t key = (uint64_t)children[i].last_id;
		unsigned char *cell = add_cell(page, TL_INTERIOR_HEADER, 4 + varint_size(key));
		put_u32(cell, children[i].page);
		put_varint(cell + 4, key);
	}
	put_u32(page->bytes + TL_LAST_CHILD_AT, children[count - 1].page);
	seal(page, TL_INTERIOR_PAGE, TL_INTERIOR_HEADER);
}

/* Replaces the children by their parents. They are spread evenly, since none may be alone. */
static struct tl_error *add_level(struct tl_bulk *bulk, struct tree *tree)
{
	struct child *children = tree->children.items;
	uint64_t count = tree->children.count, parents = (count + MAX_CHILDREN - 1) / MAX_CHILDREN;
	for (uint64_t i = 0; i < parents; i++) {
		size_t first = (size_t)(count * i / parents),
		       end = (size_t)(count * (i + 1) / parents);
		struct page page;
		fill_interior(&page, children + first, end - first);
		children[i].last_id = children[end - 1].last_id;
		TL_TRY(add_page(bulk, page.bytes, &children[i].page));
	}
	tree->children.count = (size_t)parents;
	return NULL;
}

static struct tl_error *finish_tree(struct tl_bulk *bulk, struct tree *tree)
{
	struct page *root = &tree->leaf;
	if (tree->children.count) {
		TL_TRY(close_leaf(bulk, tree));
		while (tree->children.count > MAX_CHILDREN)
			TL_TRY(add_level(bulk, tree));
		fill_interior(root, tree->children.items, tree->children.count);
	} else {
		seal(root, TL_LEAF_PAGE, TL_LEAF_HEADER);
	}
	return tl_write_at(bulk->fd, (uint64_t)(tree->root - 1) * PAGE, root->bytes, PAGE);
}

struct tl_error *tl_bulk_finish(struct tl_bulk *bulk, uint64_t *size)
{
	for (size_t table = 0; table < TL_TABLE_COUNT; table++)
		TL_TRY(finish_tree(bulk, &bulk->trees[table]));
	TL_TRY(write_buffer(bulk));
	tl_helper_join(&bulk->syncer);
	if ((errno = bulk->sync_failure))
		return tl_error_os("cannot write");
	unsigned char page_count[4];
	put_u32(page_count, bulk->next_page - 1);
	*size = (uint64_t)(bulk->next_page - 1) * PAGE;
	return tl_write_at(bulk->fd, TL_PAGE_COUNT_AT, page_count, sizeof page_count);
}

/* An empty store. SQLite takes milliseconds to make one, so a process does that once. */
static struct {
	pthread_mutex_t lock;
	unsigned char *pages;
	sqlite3_int64 size;
	int64_t roots[TL_TABLE_COUNT];
} blank = { .lock = PTHREAD_MUTEX_INITIALIZER };

static struct tl_error *fill_blank(sqlite3 *db)
{
	TL_TRY(tl_sql_run(db, "PRAGMA page_size = 4096; PRAGMA auto_vacuum = NONE; BEGIN"));
	TL_TRY(tl_schema_create(db, &tl_store_schema));
	TL_TRY(tl_sql_run(db, "COMMIT"));
	for (enum tl_table_id table = 0; table < TL_TABLE_COUNT; table++)
		TL_TRY(tl_root_page(db, tl_stored_name(&tl_tables[table]), &blank.roots[table]));
	blank.pages = sqlite3_serialize(db, "main", &blank.size, 0);
	/* It gives zeros for a page that it had no memory to read. */
	for (enum tl_table_id table = 0; blank.pages && table < TL_TABLE_COUNT; table++) {
		if (!blank.pages[0] || !blank.pages[(blank.roots[table] - 1) * PAGE]) {
			sqlite3_free(blank.pages);
			blank.pages = NULL;
		}
	}
	return blank.pages ? NULL : tl_error_nomem();
}

static struct tl_error *make_blank(void)
{
	sqlite3 *db = NULL;
	struct tl_error *err =
		sqlite3_open(":memory:", &db) == SQLITE_OK ? fill_blank(db) : tl_sql_error(db);
	sqlite3_close(db);
	return err;
}

static struct tl_error *write_schema(struct tl_bulk *bulk)
{
	pthread_mutex_lock(&blank.lock);
	struct tl_error *err = blank.pages ? NULL : make_blank();
	pthread_mutex_unlock(&blank.lock);
	TL_TRY(err);
	for (enum tl_table_id table = 0; table < TL_TABLE_COUNT; table++) {
		bulk->trees[table].root = (uint32_t)blank.roots[table];
		bulk->trees[table].leaf.content = PAGE;
	}
	bulk->next_page = (uint32_t)(blank.size / PAGE) + 1;
	return tl_write_at(bulk->fd, 0, blank.pages, (size_t)blank.size);
}

struct tl_error *tl_bulk_create(int fd, struct tl_bulk **result)
{
	struct tl_bulk *bulk = *result = calloc(1, sizeof *bulk);
	if (!bulk)
		return tl_error_nomem();
	bulk->fd = fd;
	struct tl_error *err = write_schema(bulk);
	if (err) {
		tl_bulk_destroy(bulk);
		*result = NULL;
	}
	return err;
}

void tl_bulk_destroy(struct tl_bulk *bulk)
{
	if (!bulk)
		return;
	tl_helper_join(&bulk->syncer);
	for (size_t table = 0; table < TL_TABLE_COUNT; table++)
		tl_vec_free(&bulk->trees[table].children);
	tl_vec_free(&bulk->record);
	free(bulk);
}
