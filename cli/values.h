/* Parsers for the values of options. Each names the type of the field that it fills. */
#pragma once

#include "base/arena.h"

typedef struct tl_error *value_parser(void *field, const char *text, struct tl_arena *strings);

value_parser parse_switch;	 /* bool */
value_parser parse_word;	 /* const char * */
value_parser parse_another_word; /* struct tl_words */
value_parser parse_word_list;	 /* struct tl_words, from a list with commas */
value_parser parse_names;	 /* the same, but a name may also have a comma in it */
value_parser parse_count;	 /* uint64_t */
value_parser parse_percent;	 /* double, from 0 to 100 */
value_parser parse_seconds;	 /* double, with s, m or h */
value_parser parse_offset;	 /* uint64_t, perhaps in hex */
value_parser parse_size;	 /* uint64_t, with K, M, G or T */
value_parser parse_numbers;	 /* struct tl_numbers, from a list with commas and ranges */
value_parser parse_modes;	 /* unsigned */
value_parser parse_time_range;	 /* struct tl_filter */
value_parser parse_format;	 /* const struct renderer * */

/* The position of `text`, in any letter case, among `choices`, which end in NULL. */
struct tl_error *parse_choice(const char *text, const char *const *choices, size_t *position);
