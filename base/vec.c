#include "base/vec.h"

#include <stdint.h>
#include <string.h>

struct tl_error *tl_vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	size_t wanted = TL_MAX(needed, *capacity + *capacity / 2 + 8);
	void *array;
	memcpy(&array, items, sizeof array);
	array = reallocarray(array, wanted, item_size);
	if (!array)
		return tl_error_nomem();
	memcpy(items, &array, sizeof array);
	*capacity = wanted;
	return NULL;
}

struct tl_error *tl_vec_resize_(void *items, size_t *count, size_t *capacity, size_t wanted,
				size_t item_size)
{
	if (wanted > *capacity)
		TL_TRY(tl_vec_grow(items, capacity, wanted, item_size));
	if (wanted > *count) {
		char *array;
		memcpy(&array, items, sizeof array);
		memset(array + *count * item_size, 0, (wanted - *count) * item_size);
	}
	*count = wanted;
	return NULL;
}
