/* pprof's profile.proto, gzipped. */
#include <unistd.h>
#include <zlib.h>

#include "base/bytes.h"
#include "base/protobuf.h"
#include "formats/pprof/profile.h"
#include "render/export/export.h"
#include "render/terminal.h"

/* A function's line with those that it is inlined into, which makes a location. */
struct chain {
	uint32_t key[2]; /* the group of its innermost line, and the id of the rest or 0 */
	bool is_used;
};

struct function {
	uint32_t key[3]; /* name, file and module */
};

struct encoder {
	const struct tl_profile *profile;
	gzFile file;
	struct tl_names strings, modules;
	TL_MAP(struct function) functions;
	TL_MAP(struct chain) chains;
	TL_VEC(uint32_t) chain_of_node;
	bool has_counts; /* of samples, beside the periods */
	struct tl_bytes message, part, head;
	struct tl_text printable;
	struct tl_error *err;
};

static void put_number(struct tl_bytes *out, unsigned field, uint64_t value)
{
	tl_bytes_varint(out, field << 3 | TL_WIRE_VARINT);
	tl_bytes_varint(out, value);
}

/* Leaves `part` empty. */
static void put_part(struct tl_bytes *out, unsigned field, struct tl_bytes *part)
{
	tl_bytes_varint(out, field << 3 | TL_WIRE_DELIMITED);
	tl_bytes_varint(out, part->count);
	tl_bytes_add(out, part->items, part->count);
	part->count = 0;
}

static void write_head(struct encoder *encoder)
{
	if (!encoder->err && !encoder->head.failed &&
	    !gzfwrite(encoder->head.items, encoder->head.count, 1, encoder->file))
		encoder->err = tl_error_os("cannot write the profile");
	encoder->head.count = 0;
}

static void write_message(struct encoder *encoder, unsigned field)
{
	put_part(&encoder->head, field, &encoder->message);
	write_head(encoder);
}

static uint32_t intern(struct encoder *encoder, struct tl_names *names, const char *text)
{
	uint32_t id = 0;
	encoder->err = tl_error_first(encoder->err, tl_names_intern(names, text, &id));
	return id;
}

static uint32_t string(struct encoder *encoder, const char *text)
{
	return intern(encoder, &encoder->strings, text);
}

static void write_sample_type(struct encoder *encoder, const char *type, const char *unit)
{
	put_number(&encoder->message, 1, string(encoder, type));
	put_number(&encoder->message, 2, string(encoder, unit));
	write_message(encoder, TL_PPROF_SAMPLE_TYPE);
}

static void put_label(struct encoder *encoder, const char *key, const char *text)
{
	put_number(&encoder->part, 1, string(encoder, key));
	put_number(&encoder->part, 2, string(encoder, text));
	put_part(&encoder->message, 3, &encoder->part);
}

static void write_sample(struct encoder *encoder, const struct tl_tree *tree, uint32_t node)
{
	const struct tl_tree_node *nodes = tree->nodes.items;
	uint32_t at = node;
	while (!nodes[at].key.is_owner) {
		uint32_t id = encoder->chain_of_node.items[at];
		tl_bytes_varint(&encoder->part, id);
		encoder->chains.items[id - 1].is_used = true;
		for (; id; id = encoder->chains.items[id - 1].key[1])
			at = nodes[at].key.parent;
	}
	put_part(&encoder->message, 1, &encoder->part);
	if (encoder->has_counts)
		put_number(&encoder->message, 2, (uint64_t)nodes[node].samples);
	put_number(&encoder->message, 2, (uint64_t)nodes[node].period);
	struct tl_label label;
	char number[16];
	tl_tree_label(tree, at, &label);
	if (label.thread || label.tid != TL_NO_PID) {
		put_label(encoder, "thread", label.thread ? label.thread : "[unknown]");
		snprintf(number, sizeof number, "%d", (int)label.pid);
		put_label(encoder, "pid", number);
		snprintf(number, sizeof number, "%d", (int)label.tid);
		put_label(encoder, "tid", number);
	}
	write_message(encoder, TL_PPROF_SAMPLE);
}

static uint32_t mapping_for(struct encoder *encoder, const char *module)
{
	uint32_t known = encoder->modules.map.count,
		 id = intern(encoder, &encoder->modules, module);
	if (id <= known)
		return id;
	put_number(&encoder->message, 1, id);
	put_number(&encoder->message, 5, string(encoder, module));
	/* It has its functions, files, lines and inlined frames,
	 * so pprof is not to look for them. */
	for (unsigned field = 7; field <= 10; field++)
		put_number(&encoder->message, field, 1);
	write_message(encoder, TL_PPROF_MAPPING);
	return id;
}

static uint32_t function_for(struct encoder *encoder, const struct tl_label *label,
			     uint32_t mapping)
{
	uint32_t key[3] = { string(encoder, label->function), string(encoder, label->file),
			    mapping };
	bool added;
	const struct function *function = tl_map_intern(&encoder->functions, key, &added);
	if (!function) {
		encoder->err = tl_error_first(encoder->err, tl_error_nomem());
		return 0;
	}
	uint32_t id = tl_map_position(&encoder->functions, function) + 1;
	if (added) {
		put_number(&encoder->message, 1, id);
		put_number(&encoder->message, 2, key[0]);
		put_number(&encoder->message, 4, key[1]);
		write_message(encoder, TL_PPROF_FUNCTION);
	}
	return id;
}

static struct tl_error *find_chains(struct encoder *encoder, const struct tl_tree *tree)
{
	encoder->chain_of_node.count = 0;
	TL_TRY(tl_vec_resize(&encoder->chain_of_node, tree->nodes.count));
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		struct tl_tree_key place = tree->nodes.items[node].key;
		if (place.is_owner)
			continue;
		bool is_inlined = tree->frames.groups.items[place.group].key.is_inlined;
		uint32_t key[2] = { place.group,
				    is_inlined ? encoder->chain_of_node.items[place.parent] : 0 };
		const struct chain *chain = tl_map_intern(&encoder->chains, key, NULL);
		if (!chain)
			return tl_error_nomem();
		encoder->chain_of_node.items[node] = tl_map_position(&encoder->chains, chain) + 1;
	}
	return NULL;
}

static struct tl_error *write_samples(void *context, const struct tl_tree *tree)
{
	struct encoder *encoder = context;
	TL_TRY(find_chains(encoder, tree));
	for (uint32_t node = 1; node < tree->nodes.count && !encoder->err; node++)
		if (tree->nodes.items[node].samples)
			write_sample(encoder, tree, node);
	return NULL;
}

static void write_location(struct encoder *encoder, uint32_t id)
{
	const struct chain *chains = encoder->chains.items;
	uint32_t mapping = 0, functions[TL_MAX_INLINE_DEPTH + 1], lines[TL_COUNT(functions)];
	size_t depth = 0;
	for (uint32_t at = id; at && depth < TL_COUNT(functions); at = chains[at - 1].key[1]) {
		struct tl_label label;
		tl_grouping_label(&encoder->profile->tree.frames, chains[at - 1].key[0], &label);
		mapping = mapping_for(encoder, label.module);
		functions[depth] = function_for(encoder, &label, mapping);
		lines[depth++] = label.line;
	}
	put_number(&encoder->message, 1, id);
	put_number(&encoder->message, 2, mapping);
	for (size_t i = 0; i < depth; i++) {
		put_number(&encoder->part, 1, functions[i]);
		put_number(&encoder->part, 2, lines[i]);
		put_part(&encoder->message, 4, &encoder->part);
	}
	write_message(encoder, TL_PPROF_LOCATION);
}

/* pprof takes the first mapping for the program. */
static void write_main_mapping(struct encoder *encoder)
{
	const struct tl_tree *tree = &encoder->profile->tree;
	size_t depth = 0;
	for (uint32_t at = 0; (at = tl_tree_next(tree, at, 0, &depth));) {
		struct tl_label label;
		tl_tree_label(tree, at, &label);
		if (label.module && *label.module != '[' && !strstr(label.module, ".so")) {
			mapping_for(encoder, label.module);
			return;
		}
	}
}

static uint64_t duration_of(const struct tl_stored_trace *trace)
{
	const char *elapsed = tl_trace_property(trace, "time.elapsed");
	if (trace->duration != TL_NO_TIME || !elapsed)
		return (uint64_t)TL_MAX(trace->duration, 0);
	double seconds = strtod(elapsed, NULL);
	return seconds > 0 && seconds < 9e9 ? (uint64_t)(seconds * 1e9 + 0.5) : 0;
}

static void write_profile(struct encoder *encoder)
{
	const struct tl_profile *profile = encoder->profile;
	const struct tl_stored_event *event = profile->event;
	const char *type = tl_is_cpu_time(event) ? "cpu" : event->name,
		   *unit = event->is_summed ? "" : "count";
	if (event->unit)
		unit = tl_is_timed(event) ? "nanoseconds" : event->unit;
	encoder->has_counts = !event->is_summed && strcmp(type, "samples") != 0;
	if (encoder->has_counts)
		write_sample_type(encoder, "samples", "count");
	write_sample_type(encoder, type, unit);
	put_number(&encoder->head, TL_PPROF_DEFAULT_TYPE,
		   string(encoder, profile->by_samples && encoder->has_counts ? "samples" : type));
	put_number(&encoder->head, TL_PPROF_DURATION, duration_of(profile->trace));
	write_head(encoder);
	write_main_mapping(encoder);
	struct tl_error *err = tl_tree_visit_parts(&profile->tree, write_samples, encoder);
	encoder->err = tl_error_first(encoder->err, err);
	for (uint32_t i = 0; i < encoder->chains.count && !encoder->err; i++)
		if (encoder->chains.items[i].is_used)
			write_location(encoder, i + 1);
	for (uint32_t id = 0; id <= encoder->strings.map.count; id++) {
		const char *text = id ? tl_names_text(&encoder->strings, id) : "";
		tl_text_clear(&encoder->printable);
		tl_add_printable(&encoder->printable, text, strlen(text));
		tl_bytes_add(&encoder->message, encoder->printable.bytes,
			     encoder->printable.length);
		write_message(encoder, TL_PPROF_STRING);
	}
}

struct tl_error *tl_print_pprof(FILE *out, struct tl_profile *profile)
{
	if (isatty(fileno(out)))
		return tl_error_new(TL_E_USAGE, "a pprof profile is binary; name a file with -o");
	int fd = dup(fileno(out));
	struct encoder encoder = { .profile = profile, .file = gzdopen(fd, "wb") };
	if (!encoder.file) {
		if (fd >= 0)
			close(fd);
		return tl_error_os("cannot write the profile");
	}
	write_profile(&encoder);
	if (gzclose(encoder.file) != Z_OK && !encoder.err)
		encoder.err = tl_error_os("cannot write the profile");
	struct tl_bytes *buffers[] = { &encoder.message, &encoder.part, &encoder.head };
	for (size_t i = 0; i < TL_COUNT(buffers); i++) {
		encoder.err = tl_error_first(encoder.err, tl_bytes_check(buffers[i]));
		tl_bytes_free(buffers[i]);
	}
	tl_names_free(&encoder.strings);
	tl_names_free(&encoder.modules);
	tl_map_free(&encoder.functions);
	tl_map_free(&encoder.chains);
	tl_vec_free(&encoder.chain_of_node);
	return tl_error_first(encoder.err, tl_text_finish(&encoder.printable));
}
