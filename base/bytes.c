#include "base/bytes.h"

#include "base/vec.h"

bool tl_bytes_grow(struct tl_bytes *bytes, size_t more)
{
	bytes->failed |= more > SIZE_MAX - bytes->count ||
			 tl_vec_reserve(bytes, bytes->count + more) != NULL;
	return !bytes->failed;
}

void tl_bytes_add(struct tl_bytes *bytes, const void *source, size_t size)
{
	if (!size || !tl_bytes_grow(bytes, size))
		return;
	memcpy(bytes->items + bytes->count, source, size);
	bytes->count += size;
}

void tl_bytes_fixed(struct tl_bytes *bytes, uint64_t value, size_t size)
{
	unsigned char little[sizeof value];
	for (size_t i = 0; i < sizeof value; i++)
		little[i] = (unsigned char)(value >> 8 * i);
	tl_bytes_add(bytes, little, size);
}

void tl_bytes_free(struct tl_bytes *bytes)
{
	tl_vec_free(bytes);
	bytes->failed = false;
}
