#include "cli/input.h"

#include "analyzer/choose.h"
#include "analyzer/doctor/checks.h"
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

static struct tl_error *use_inputs(const struct options *options, bool any, unsigned detail,
				   input_user *answer, void *context)
{
	struct tl_paths paths = { options->operands.items, any ? options->operands.count : 1 };
	const char *path = options->operands.items[0];
	struct input input = { .name = paths.count > 1		? "the uploads"
				       : strcmp(path, "-") == 0 ? "stdin"
								: path };
	struct tl_load_options load = load_options(options);
	load.takes_anything = any;
	struct tl_error *err =
		tl_load(paths, detail | tl_filter_detail(&options->filter), &load, &input.loaded);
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

struct tl_error *with_input(const struct options *options, unsigned detail, input_user *answer,
			    void *context)
{
	return use_inputs(options, false, detail, answer, context);
}

struct tl_error *with_any_inputs(const struct options *options, unsigned detail, input_user *answer,
				 void *context)
{
	return use_inputs(options, true, detail, answer, context);
}

static struct tl_error *warn_of_doubts(const struct options *options,
				       const struct tl_stored_trace *trace)
{
	struct tl_findings findings = { 0 };
	struct tl_error *err = tl_check_quality(trace, &findings);
	if (!err && options->inclusive)
		err = tl_check_stacks(trace, &findings);
	for (size_t i = 0; i < findings.list.count && !err; i++)
		if (findings.list.items[i].severity > TL_NOTE)
			print_warning("%s See `tracelite doctor`.", findings.list.items[i].summary);
	tl_findings_free(&findings);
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
	return warn_of_doubts(options, question->trace);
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
