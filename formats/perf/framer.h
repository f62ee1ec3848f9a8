/*
 * Cuts a stream of bytes into records, and finds the next good record after damage. The caller
 * fills the framer's buffer, so the same code serves a file and the output of a decompressor.
 */
#pragma once

#include "formats/perf/records.h"
#include "formats/perf/scout.h"

enum tl_perf_damage_kind {
	TL_PERF_CUT, /* the stream ends inside a record */
	TL_PERF_GARBAGE,
	TL_PERF_WRONG_SIZE,  /* of a record that was read all the same */
	TL_PERF_BROKEN_TAIL, /* of a sample whose fixed fields were kept */
	TL_PERF_UNDECODABLE, /* compressed data */
	TL_PERF_MESSAGES,    /* perf's own, mixed into a pipe: no damage */
};

/* The most that a framer keeps from one call to the next: four of the largest records. */
enum {
	TL_PERF_FRAMER_HEADROOM = 4 << 16
};

struct tl_perf_damage {
	enum tl_perf_damage_kind kind;
	uint64_t offset, size;
	bool decompressed; /* the offset is one in the decompressed stream */
};

struct tl_perf_visitor {
	struct tl_error *(*record)(void *context, const struct tl_perf_record *record);
	struct tl_error *(*damage)(void *context, const struct tl_perf_damage *damage);
	/* Optional: takes most samples in place of `record`, unless their event is read whole. */
	struct tl_error *(*glances)(void *context, const struct tl_perf_glance *glances,
				    size_t count);
	/* Optional: takes what follows a TRACING_DATA record, piece by piece. */
	struct tl_error *(*tracing_data)(void *context, struct tl_cursor piece, bool is_last);
	/* Optional: the same for an AUXTRACE record. A cut leaves out the last piece. */
	struct tl_error *(*hardware_trace)(void *context, struct tl_cursor piece, bool is_last);
	void *context;
	/* Samples may be decoded ahead, and `glances` then gets them in other portions. */
	enum tl_perf_scouting scouting;
};

struct tl_perf_framer {
	/* Set by the caller, who zeroes the rest. */
	const struct tl_perf_events *events;
	struct tl_perf_visitor visitor;
	bool big_endian, piped, decompressed;
	uint64_t offset;	    /* of the next unread byte */
	uint64_t limit;		    /* where the stream ends at the latest */
	bool ends_with_file;	    /* so it may have been cut */
	struct tl_perf_trail trail; /* of the bytes that are borrowed next */

	unsigned char *buffer, *own_buffer;
	size_t next, end;
	bool ended;
	uint64_t payload_left;
	uint32_t payload_of; /* the record's type */
	uint64_t last_time;  /* of a sample: the next one's is near it */
	bool searching, may_be_cut;
	uint64_t search_start;
};

/* Where the next bytes are to be put. */
struct tl_error *tl_perf_framer_room(struct tl_perf_framer *framer, unsigned char **room,
				     size_t *size);
/* Takes `size` bytes from the room, and visits all records that can be judged by now. */
struct tl_error *tl_perf_framer_feed(struct tl_perf_framer *framer, size_t size, bool last);
/*
 * In place of both: takes bytes where they lie, which must have TL_PERF_FRAMER_HEADROOM free before
 * them, and stay until the next call has returned.
 */
struct tl_error *tl_perf_framer_borrow(struct tl_perf_framer *framer, unsigned char *bytes,
				       size_t size, bool last);
void tl_perf_framer_free(struct tl_perf_framer *framer);
