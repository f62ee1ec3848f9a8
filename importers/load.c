#include "importers/load.h"

#include "base/tempfile.h"
#include "formats/store/merge.h"
#include "formats/store/store.h"
#include "formats/store/writer.h"
#include "importers/importer.h"

#include <stdio.h>

struct loader {
	const struct tl_load_options *options;
	struct tl_loaded *loaded;
	const char *name;
	struct tl_sink *sink;
	TL_VEC(struct tl_upload) symbols;
	TL_VEC(struct tl_upload) with_stores; /* kept open until the new store can take them in */
};

static bool is_store(const struct tl_file *file)
{
	unsigned char head[128];
	size_t got;
	tl_error_free(tl_file_head(file, head, sizeof head, &got));
	return !file->only_sibling && tl_store_probe(head, got);
}

static struct tl_error *open_store(const struct tl_file *file, sqlite3 **db)
{
	struct tl_error *err = file->path ? tl_store_open_path(file->path, false, db)
					  : tl_store_open_source(&file->bytes, false, db);
	return tl_error_wrap(err, "%s", file->name);
}

static struct tl_error *open_symbols(struct loader *loader)
{
	const struct tl_load_options *options = loader->options;
	TL_TRY(tl_vec_resize(&loader->symbols, options->symbols.count));
	for (size_t i = 0; i < options->symbols.count; i++)
		TL_TRY(tl_error_wrap(tl_upload_open(&loader->symbols.items[i],
						    options->symbols.items[i], &options->limits,
						    options->progress),
				     "--symbols"));
	return NULL;
}

/* Imports the open upload, and leaves it closed. */
static struct tl_error *import_upload(struct loader *loader)
{
	struct tl_upload *upload = &loader->loaded->upload;
	bool has_stores = false;
	for (size_t i = 0; i < upload->files.count; i++) {
		upload->files.items[i].claimed = is_store(&upload->files.items[i]);
		has_stores |= upload->files.items[i].claimed;
	}
	struct tl_locator locator = { .given = loader->symbols.items,
				      .given_count = loader->symbols.count,
				      .upload = upload,
				      .progress = loader->options->progress };
	struct tl_import import = { upload, loader->sink, &locator, loader->options->progress,
				    loader->options->takes_anything };
	struct tl_error *err = tl_import_upload(&import);
	tl_locator_free(&locator);
	TL_TRY(err);
	if (has_stores)
		TL_TRY(tl_vec_push(&loader->with_stores, *upload));
	else
		tl_upload_close(upload);
	*upload = (struct tl_upload){ 0 };
	return NULL;
}

static struct tl_error *merge_stores(struct loader *loader, const struct tl_upload *upload)
{
	for (size_t i = 0; i < upload->files.count; i++) {
		const struct tl_file *file = &upload->files.items[i];
		sqlite3 *store;
		if (!is_store(file))
			continue;
		TL_TRY(open_store(file, &store));
		struct tl_error *err =
			tl_store_merge(loader->loaded->db, store, loader->options->progress);
		sqlite3_close(store);
		TL_TRY(tl_error_wrap(err, "copying %s to %s", file->name, loader->name));
	}
	return NULL;
}

/* The first input may be open already. */
static struct tl_error *fill_store(struct loader *loader, struct tl_paths inputs, unsigned detail)
{
	struct tl_loaded *loaded = loader->loaded;
	TL_TRY(open_symbols(loader));
	TL_TRY(tl_store_writer_create(loaded->file.fd, loader->name, detail, &loader->sink));
	for (size_t i = 0; i < inputs.count; i++) {
		if (!loaded->upload.name)
			TL_TRY(tl_upload_open(&loaded->upload, inputs.items[i],
					      &loader->options->limits, loader->options->progress));
		TL_TRY(import_upload(loader));
	}
	TL_TRY(tl_store_writer_finish(loader->sink, &loaded->file.size));
	TL_TRY(tl_store_open_source(&loaded->file, loader->with_stores.count != 0, &loaded->db));
	for (size_t i = 0; i < loader->with_stores.count; i++)
		TL_TRY(merge_stores(loader, &loader->with_stores.items[i]));
	return NULL;
}

static struct tl_error *build(const char *name, struct tl_paths inputs, unsigned detail,
			      const struct tl_load_options *options, struct tl_loaded *loaded)
{
	struct loader loader = { .options = options, .loaded = loaded, .name = name };
	struct tl_error *err = fill_store(&loader, inputs, detail);
	tl_store_writer_destroy(loader.sink);
	for (size_t i = 0; i < loader.symbols.count; i++)
		tl_upload_close(&loader.symbols.items[i]);
	for (size_t i = 0; i < loader.with_stores.count; i++)
		tl_upload_close(&loader.with_stores.items[i]);
	tl_vec_free(&loader.symbols);
	tl_vec_free(&loader.with_stores);
	return err;
}

static const struct tl_file *lone_store(const struct tl_upload *upload)
{
	const struct tl_file *first = upload->files.items;
	bool alone = upload->files.count == 1 || (upload->files.count && first[1].only_sibling);
	return alone && !upload->problems.count && is_store(first) ? first : NULL;
}

struct tl_error *tl_load(struct tl_paths inputs, unsigned detail,
			 const struct tl_load_options *options, struct tl_loaded *loaded)
{
	*loaded = (struct tl_loaded){ 0 };
	TL_TRY(tl_upload_open(&loaded->upload, inputs.items[0], &options->limits,
			      options->progress));
	const struct tl_file *store = inputs.count == 1 ? lone_store(&loaded->upload) : NULL;
	loaded->was_stored = store != NULL;
	if (store)
		return open_store(store, &loaded->db);
	char name[512];
	snprintf(name, sizeof name, "temporary file in %s (TMPDIR chooses the place)",
		 tl_temp_directory());
	TL_TRY(tl_temp_open(&loaded->file.fd));
	loaded->file.owns_fd = true;
	return build(name, inputs, detail, options, loaded);
}

struct tl_error *tl_load_into(int fd, const char *name, struct tl_paths inputs,
			      const struct tl_load_options *options, struct tl_loaded *loaded)
{
	*loaded = (struct tl_loaded){ .file.fd = fd };
	return build(name, inputs, TL_DETAIL_ALL, options, loaded);
}

void tl_loaded_close(struct tl_loaded *loaded)
{
	sqlite3_close(loaded->db);
	loaded->db = NULL;
	tl_source_close(&loaded->file);
	tl_upload_close(&loaded->upload);
}
