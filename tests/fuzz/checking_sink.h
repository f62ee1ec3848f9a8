/* A sink that keeps nothing, and aborts where its sender breaks the contract in model/sink.h. */
#pragma once

#include "base/vec.h"
#include "model/sink.h"

struct checking_sink {
	struct tl_sink sink;
	bool in_trace, flushes_often;
	/* Ids, by table: the last that was sent, that was used, and that a flush made void. */
	uint64_t sent[TL_TABLE_COUNT], used[TL_TABLE_COUNT], forgotten[TL_TABLE_COUNT];
	TL_VEC(uint64_t) periods; /* by event */
	uint64_t samples;
	uint64_t digest; /* of the numbers in all rows */
};

struct checking_sink checking_sink_for(unsigned detail, bool flushes_often);
/* `is_whole` if the sender reported no error. */
void checking_sink_finish(struct checking_sink *checker, bool is_whole);
