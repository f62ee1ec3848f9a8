#include "analyzer/choose.h"
#include "analyzer/events.h"
#include "analyzer/rates.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/render/json.h"
#include "cli/views/summary.h"

static void json_evidence(struct json *json, const struct tl_evidence_list *list)
{
	json_open(json, "evidence", '[');
	for (size_t i = 0; i < list->count; i++) {
		const struct tl_evidence *evidence = &list->items[i];
		json_open_flat(json, NULL, '{');
		json_value(json, "kind", tl_string(tl_evidence_name(evidence->kind)));
		json_value(json, "file", tl_string(evidence->file));
		json_value(json, "offset",
			   tl_integer_if(evidence->size != 0, (int64_t)evidence->offset));
		json_value(json, "size",
			   tl_integer_if(evidence->size != 0, (int64_t)evidence->size));
		json_value(json, "count",
			   tl_integer_if(evidence->count != 0, (int64_t)evidence->count));
		json_value(json, "detail", tl_string(evidence->detail));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static struct tl_error *json_trace(struct json *json, sqlite3 *db,
				   const struct tl_stored_trace *trace)
{
	json_open(json, NULL, '{');
	json_trace_summary(json, trace);
	struct tl_table events;
	struct tl_error *err = tl_list_events(trace, 1, false, &events);
	if (!err)
		json_table(json, "events", &events);
	tl_table_free(&events);
	struct tl_table rates = { 0 };
	err = err ? err : tl_rates(db, trace, &rates);
	if (!err)
		json_table(json, "rates", &rates);
	tl_table_free(&rates);
	json_evidence(json, &trace->evidence);
	json_close(json, '}');
	return err;
}

static struct tl_error *print_json(const struct tl_inventory *inventory,
				   const struct tl_stored_trace *traces, size_t count)
{
	struct json json = { 0 };
	json_open(&json, NULL, '{');
	json_value(&json, "complete",
		   tl_boolean(count < inventory->traces.count ? traces->complete
							      : inventory->complete));
	json_open(&json, "traces", '[');
	for (size_t i = 0; i < count; i++)
		TL_TRY(json_trace(&json, inventory->db, &traces[i]));
	json_close(&json, ']');
	json_evidence(&json, &inventory->evidence);
	json_close(&json, '}');
	return NULL;
}

static struct tl_error *print_events(const struct renderer *renderer,
				     const struct tl_stored_trace *traces, size_t count)
{
	struct tl_table events;
	struct tl_error *err = tl_list_events(traces, count, renderer == &csv_renderer, &events);
	if (!err && (events.cells.count || renderer == &csv_renderer))
		err = renderer->table(&events, false);
	tl_table_free(&events);
	return err;
}

static struct tl_error *print_rates(const struct renderer *renderer, sqlite3 *db,
				    const struct tl_stored_trace *trace)
{
	struct tl_table rates;
	struct tl_error *err = tl_rates(db, trace, &rates);
	if (!err && rates.cells.count)
		err = renderer->table(&rates, false);
	tl_table_free(&rates);
	return err;
}

static struct tl_error *answer(const struct options *options, const struct input *input,
			       void *context)
{
	const struct tl_inventory *inventory = &input->inventory;
	const struct renderer *renderer = options->renderer;
	const struct tl_stored_trace *traces = inventory->traces.items;
	size_t count = options->trace ? 1 : inventory->traces.count;
	if (options->trace)
		TL_TRY(tl_choose_trace(inventory, options->trace, &traces));
	warn_of_damage(inventory, options->trace ? traces : NULL);
	if (!renderer)
		return print_json(inventory, traces, count);
	if (renderer == &csv_renderer)
		return print_events(renderer, traces, count);
	for (size_t i = 0; i < count; i++) {
		TL_TRY(print_trace_summary(renderer, &traces[i]));
		TL_TRY(print_evidence(renderer, &traces[i].evidence, traces[i].name));
		TL_TRY(print_events(renderer, &traces[i], 1));
		TL_TRY(print_rates(renderer, inventory->db, &traces[i]));
	}
	if (!inventory->evidence.count)
		return NULL;
	renderer->heading(count ? "Also in the input" : input->name);
	return print_evidence(renderer, &inventory->evidence, "");
}

static struct tl_error *run(const struct options *options)
{
	return with_input(options, 0, answer, NULL);
}

const struct command info_command = {
	.name = "info",
	.operands = "INPUT",
	.min_operands = 1,
	.max_operands = 1,
	.option_sets = OPTIONS_INPUT | OPTIONS_FORMAT | OPTIONS_TRACE,
	.summary = "what was recorded, where, and whether it is whole",
	.description =
		"Lists each trace with its machine, command line, duration, events and damage.",
	.examples = "  tracelite info perf.data\n"
		    "  tracelite info uploads/ --format json\n"
		    "  perf record -o - -- make | tracelite info -\n",
	.run = run,
};
