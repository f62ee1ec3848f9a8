/*
 * What a batch keeps in its output folder beside the reports. Every file is written whole and by
 * one process, so shards on several machines can share the folder.
 */
#pragma once

#include "base/bytes.h"
#include "base/cursor.h"
#include "base/text.h"
#include "base/value.h"

#define REPORTS "reports"
#define RESULTS "state/results"
#define SHARDS "state/shards"

struct path {
	char text[4096];
};

struct path path_in(const char *folder, const char *format, ...) TL_PRINTF(2, 3);
struct tl_error *make_batch_folder(const char *folder);

/* Unique to an input's name, and safe in a path or address. */
struct stem {
	char text[80];
};

struct stem stem_of(const char *name);

/* Changes with the size and time of any file in the input. */
uint64_t fingerprint_of(const char *path, uint64_t seed);

/* Adds a checksum. */
struct tl_error *save_state(const char *path, struct tl_bytes *content);
/* `content` is left empty if the file is absent or damaged. */
struct tl_error *load_state(const char *path, struct tl_bytes *content);

void put_value(struct tl_bytes *out, struct tl_value value);
struct tl_value take_value(struct tl_cursor *c);
