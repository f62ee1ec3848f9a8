#include "cli/input.h"

#include "analyzer/choose.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/values.h"

struct tl_load_options load_options(const struct options *options)
{
	return (struct tl_load_options){ .symbols = { options->symbols.items,
						      options->symbols.count },
					 .limits = options->limits,
					 .progress = progress_bar() };
}

struct tl_error *with_input(const struct options *options, unsigned detail,
			    struct tl_error *(*answer)(const struct options *options,
						       const struct input *input, void *context),
			    void *context)
{
	const char *path = options->operands.items[0];
	struct input input = { .name = strcmp(path, "-") == 0 ? "stdin" : path };
	struct tl_load_options load = load_options(options);
	struct tl_error *err =
		tl_load((struct tl_paths){ &path, 1 }, detail | tl_filter_detail(&options->filter),
			&load, &input.loaded);
	progress_bar_clear();
	if (!err) {
		if (input.loaded.was_stored && options->symbols.count)
			print_warning("a store keeps the names that it was imported with, so "
				      "--symbols has no effect; import the trace again with it");
		err = tl_inventory_read(input.loaded.db, &input.inventory);
		err = tl_error_wrap(err ? err : answer(options, &input, context), "%s", input.name);
	}
	tl_inventory_free(&input.inventory);
	tl_loaded_close(&input.loaded);
	return err;
}

struct tl_error *pose_question(const struct options *options, const struct input *input,
			       struct tl_question *question)
{
	TL_TRY(tl_choose_trace(&input->inventory, options->trace, &question->trace));
	question->db = input->loaded.db;
	question->filter = &options->filter;
	question->keys.mangled = options->no_demangle;
	question->limit = (size_t)options->limit;
	question->progress = progress_bar();
	if (options->filter.timed && question->trace->duration == TL_NO_TIME &&
	    question->trace->samples)
		return tl_error_new(
			TL_E_NO_ANSWER,
			"its samples have no times, so --time cannot select among them");
	if (question->trace->samples)
		warn_of_damage(&input->inventory, question->trace);
	return NULL;
}

bool trace_is_complete(const struct input *input, const struct tl_stored_trace *trace)
{
	/* In a store of many uploads, what was wrong with one says nothing about the others. */
	return input->inventory.traces.count == 1 ? input->inventory.complete : trace->complete;
}

struct tl_error *parse_keys(const struct options *options, const char *const *own_names,
			    struct tl_keys *keys, unsigned *own_keys)
{
	const char *names[2 * TL_KEY_COUNT + 1] = { NULL };
	size_t own = 0, key;
	for (; own_names && own_names[own]; own++)
		names[own] = own_names[own];
	memcpy(names + own, tl_key_names, TL_KEY_COUNT * sizeof *names);
	for (size_t i = 0; i < options->by.count; i++) {
		TL_TRY(tl_error_wrap(parse_choice(options->by.items[i], names, &key), "--by"));
		if (key < own)
			*own_keys |= 1U << key;
		else if (!tl_keys_have(keys, (enum tl_key)(key - own)))
			keys->items[keys->count++] = (enum tl_key)(key - own);
	}
	return NULL;
}

void print_rows_left(const struct renderer *renderer, size_t shown, size_t all)
{
	if (shown < all)
		say(renderer->paragraph, "%s more row%s; --limit 0 shows all.",
		    tl_grouped((int64_t)(all - shown)).text, tl_plural((int64_t)(all - shown)));
}
