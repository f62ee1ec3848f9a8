/* Finds where a sample's addresses lie, in the address spaces of its moment. */
#pragma once

#include "builder/frames.h"
#include "builder/history.h"
#include "builder/raw_sample.h"

/* The recorder's own name for the function at an address. */
struct tl_known_address {
	uint64_t key;
	uint32_t function, module; /* in `frames->recorded_names`; the module may be 0 */
	uint32_t file, line;	   /* the file likewise */
};

struct tl_placer {
	const struct tl_spaces *spaces;
	struct tl_frames *frames;
	uint32_t unknown_module;
	size_t max_chain; /* the recorder's limit on addresses, or 0 */
	TL_MAP(struct tl_known_address) known_addresses;
	TL_VEC(uint32_t) callers;
	struct tl_stretch recent_code[TL_MODE_COUNT], recent_data, recent_backing;
};

struct tl_error *tl_placer_place(struct tl_placer *placer, const struct tl_moment *moment,
				 int32_t pid, enum tl_mode mode, uint64_t address,
				 struct tl_place *place);
/* The sample's chain is in this machine's byte order. */
struct tl_error *tl_placer_stack(struct tl_placer *placer, const struct tl_moment *moment,
				 const struct tl_raw_sample *raw, uint32_t *stack);
/* Fills in the access's module, offset and location, as far as the sink wants them. */
struct tl_error *tl_placer_data(struct tl_placer *placer, const struct tl_moment *moment,
				enum tl_mode mode, struct tl_access *access);
void tl_placer_free(struct tl_placer *placer);
