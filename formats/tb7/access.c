#include "formats/tb7/access.h"

enum {
	STORE_HIT_L1 = 1 << 0,
	TLB_MISS = 1 << 4,
	LOCKED = 1 << 5
};

static uint64_t field(const struct tl_tb7_sample *sample, uint32_t offset)
{
	return offset ? tl_peek_u64(sample->record, offset) : 0;
}

bool tl_tb7_access_decode(const struct tl_tb7_event *event, const struct tl_tb7_sample *sample,
			  struct tl_access *access)
{
	/* Intel's data source codes. 7 to 9 differ between generations, and stay unknown. */
	static const enum tl_level levels[16] = {
		TL_LEVEL_L3_MISS,     TL_LEVEL_L1,   TL_LEVEL_LFB,	   TL_LEVEL_L2,
		TL_LEVEL_L3,	      TL_LEVEL_L3,   TL_LEVEL_L3,	   [10] = TL_LEVEL_DRAM,
		TL_LEVEL_REMOTE_DRAM, TL_LEVEL_DRAM, TL_LEVEL_REMOTE_DRAM, TL_LEVEL_IO,
		TL_LEVEL_UNCACHED
	};
	uint64_t source = field(sample, event->source_at),
		 latency = field(sample, event->latency_at);
	*access = (struct tl_access){ .address = field(sample, event->address_at),
				      .latency = (uint32_t)TL_MIN(latency, (uint64_t)UINT32_MAX) };
	if (!access->address && !latency)
		return false;
	if (strstr(event->name, "STORE")) {
		access->flags = TL_ACCESS_STORE;
		access->level = latency			? TL_LEVEL_UNKNOWN
				: source & STORE_HIT_L1 ? TL_LEVEL_L1
							: TL_LEVEL_L1_MISS;
	} else if (latency) {
		/* Only the load-latency event fills in the source,
		 * and an E-core's has other codes. */
		bool known = !event->core_type || strcmp(event->core_type, "e-core") != 0;
		access->level = known ? (uint8_t)levels[source & 15] : TL_LEVEL_UNKNOWN;
		access->flags = known ? ((source & 15) == 6 ? TL_ACCESS_HITM : 0) |
						(source & TLB_MISS ? TL_ACCESS_TLB_MISS : 0) |
						(source & LOCKED ? TL_ACCESS_LOCKED : 0)
				      : 0;
	}
	return true;
}
