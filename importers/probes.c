#include "importers/probes.h"

#include "base/readahead.h"
#include "importers/logs.h"

enum {
	END = 2 << 20
};

struct trial {
	bool (*holds)(const struct tl_source *source);
	const char *cue; /* NULL if all of the file is to be judged, however long */
	bool found;
};

/* A cue begins with a capital, and those are rare enough for this to beat memmem. */
static bool has_cue(const unsigned char *bytes, size_t size, const char *cue)
{
	size_t length = strlen(cue);
	for (const unsigned char *end = bytes + size;
	     (bytes = memchr(bytes, *cue, (size_t)(end - bytes))); bytes++)
		if ((size_t)(end - bytes) >= length && memcmp(bytes, cue, length) == 0)
			return true;
	return false;
}

/* True also where it cannot tell. */
static bool may_contain(const struct tl_source *source, const char *cue)
{
	struct tl_readahead *reader;
	size_t length = strlen(cue);
	bool found = false;
	struct tl_error *err = tl_readahead_create(source, 0, source->size, length, NULL, &reader);
	for (struct tl_block block = { 0 }, before; !err && !found && !block.is_last;) {
		before = block;
		err = tl_readahead_next(reader, &block);
		if (err)
			break;
		size_t overlap = TL_MIN(before.size, length);
		if (overlap)
			memcpy(block.bytes - overlap, before.bytes + before.size - overlap,
			       overlap);
		found = has_cue(block.bytes - overlap, block.size + overlap, cue);
	}
	found |= err != NULL;
	tl_readahead_destroy(reader);
	tl_error_free(err);
	return found;
}

static bool is_worth_judging(const struct trial *trial, const struct tl_source *whole)
{
	if (!trial->cue || whole->size <= 2 * (uint64_t)END)
		return true;
	struct tl_source first = *whole, last = *whole;
	first.size = last.size = END;
	last.start += whole->size - END;
	return trial->holds(&first) || trial->holds(&last) || may_contain(whole, trial->cue);
}

static struct tl_error *judge(void *context, const struct tl_source *source)
{
	struct trial *trial = context;
	trial->found = is_worth_judging(trial, source) && trial->holds(source);
	return NULL;
}

static bool passes(const struct tl_file *file, struct trial trial)
{
	tl_error_free(tl_file_read(file, judge, &trial));
	return trial.found;
}

bool tl_file_holds(const struct tl_file *file, bool (*holds)(const struct tl_source *source))
{
	return passes(file, (struct trial){ .holds = holds });
}

bool tl_text_holds(const struct tl_file *file, struct tl_cursor head, const char *cue,
		   bool (*holds)(const struct tl_source *source))
{
	if (!tl_log_probe(file, head))
		return false;
	/* The cue is not spelled so in UTF-16, which has zero bytes. */
	bool is_wide = memchr(head.next, 0, head.left);
	return passes(file, (struct trial){ .holds = holds, .cue = is_wide ? NULL : cue });
}
