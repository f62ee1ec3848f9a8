/* Hashes for in-memory tables. They differ between runs, so that no input can aim at collisions. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Wide enough to stand in for the bytes that it was made from. */
struct tl_digest {
	uint64_t low, high;
};

struct tl_digest tl_digest_of(const void *bytes, size_t size);

/* XXH64: unlike the others here, the same in every run. */
uint64_t tl_checksum(const void *bytes, size_t size);

/* Address-space randomisation makes this object's address a free seed. */
extern const char tl_hash_seed;

static inline uint64_t tl_hash_step(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
	return hash ^ hash >> 32;
}

/* For short keys of a constant size, which the compiler unrolls. */
static inline uint32_t tl_hash_key(const void *key, size_t size)
{
	uint64_t hash = (uintptr_t)&tl_hash_seed;
	for (size_t at = 0; at < size; at += 8) {
		uint64_t word = 0;
		memcpy(&word, (const char *)key + at, size - at < 8 ? size - at : 8);
		hash = tl_hash_step(hash, word);
	}
	return (uint32_t)(tl_hash_step(hash, 0) >> 32);
}
