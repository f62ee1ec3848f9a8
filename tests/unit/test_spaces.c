/* Every version of an address space, against a plain array of its addresses. */
#include "builder/spaces.h"
#include "tests/unit/unit.h"

#include <string.h>

enum {
	ADDRESSES = 200,
	VERSIONS = 3000
};

static void check_versions(uint64_t base)
{
	static uint32_t expected[VERSIONS + 1][ADDRESSES];
	struct tl_spaces spaces = { 0 };
	uint64_t seed = base;
	for (uint32_t version = 1; version <= VERSIONS; version++) {
		uint32_t below = next_random(&seed) % 50 ? version - 1
							 : (uint32_t)(next_random(&seed) % version),
			 id;
		uint64_t first = next_random(&seed) % ADDRESSES,
			 last = first + next_random(&seed) % 12;
		last = TL_MIN(last, (uint64_t)ADDRESSES - 1);
		struct tl_region region = { .first = base + first,
					    .last = base + last,
					    .module = version % 7 ? version : 0 };
		assert_ok(tl_spaces_add(&spaces, &region, &id));
		assert_ok(tl_spaces_lay(&spaces, id, below));
		memcpy(expected[id], expected[below], sizeof expected[id]);
		for (uint64_t address = first; address <= last; address++)
			expected[id][address] = region.module;
	}
	struct tl_stretch rising = { 0 }, falling = { 0 };
	for (uint32_t version = 0; version <= VERSIONS; version++) {
		for (uint64_t address = 0; address < ADDRESSES; address++) {
			const struct tl_region *found =
				tl_spaces_find(&spaces, version, base + address);
			assert_int_equal(found ? found->module : 0, expected[version][address]);
			assert_ptr_equal(
				tl_spaces_find_near(&spaces, version, base + address, &rising),
				found);
			uint64_t mirrored = base + (ADDRESSES - 1 - address);
			assert_ptr_equal(tl_spaces_find_near(&spaces, version, mirrored, &falling),
					 tl_spaces_find(&spaces, version, mirrored));
		}
	}
	tl_spaces_free(&spaces);
}

static void at_the_bottom_of_memory(void **state)
{
	check_versions(0);
}

static void at_the_top_of_memory(void **state)
{
	check_versions(UINT64_MAX - ADDRESSES + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(at_the_bottom_of_memory),
		cmocka_unit_test(at_the_top_of_memory),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
