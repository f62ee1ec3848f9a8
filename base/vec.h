/* Growable arrays of any type. A zeroed one is empty. Macro arguments are evaluated repeatedly. */
#pragma once

#include "base/error.h"

#include <stdlib.h>

#define TL_VEC(type)                                                                               \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

/* `items` is the address of the array's pointer. On failure nothing changes. */
struct tl_error *tl_vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size);
/* Sets the count; items that this adds are zeroed. */
struct tl_error *tl_vec_resize_(void *items, size_t *count, size_t *capacity, size_t wanted,
				size_t item_size);

#define tl_vec_reserve(v, needed)                                                                  \
	((needed) <= (v)->capacity                                                                 \
		 ? NULL                                                                            \
		 : tl_vec_grow(&(v)->items, &(v)->capacity, (needed), sizeof *(v)->items))

#define tl_vec_resize(v, wanted)                                                                   \
	tl_vec_resize_(&(v)->items, &(v)->count, &(v)->capacity, (wanted), sizeof *(v)->items)

#define tl_vec_push(v, ...)                                                                        \
	(tl_vec_reserve(v, (v)->count + 1) ? tl_error_nomem()                                      \
					   : ((v)->items[(v)->count] = (__VA_ARGS__),              \
					      (v)->count++, (struct tl_error *)NULL))

/* An empty one may have no address, to which not even 0 can be added. Also for maps. */
#define tl_vec_end(v) ((v)->count ? (v)->items + (v)->count : (v)->items)

#define tl_vec_sort(v, compare)                                                                    \
	((v)->count > 1 ? qsort((v)->items, (v)->count, sizeof *(v)->items, compare) : (void)0)

#define tl_vec_free(v) (free((v)->items), (v)->items = NULL, (v)->count = (v)->capacity = 0)
