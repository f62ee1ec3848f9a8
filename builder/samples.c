#include "builder/state.h"

#include "base/pages.h"
#include "symbols/identity.h"

/* No counter is wider than 48 bits. */
#define MAX_PERIOD ((uint64_t)1 << 48)
#define MAX_PERIOD_SUM ((uint64_t)1 << 62)

/* The cache forgets, which bounds it: with many processes most chains occur only once. */
enum {
	CACHE_WAYS = 4,
	MAX_CACHE_SETS = 1 << 16
};

/* At least 96 bits of hash stand for a raw sample's addresses and context. */
struct tl_cached_stack {
	uint64_t low;
	uint32_t high;
	uint32_t stack;
};

static struct tl_error *create_cache(struct tl_builder *builder, uint64_t expected_samples)
{
	builder->cache_sets = 1;
	while (builder->cache_sets < TL_MIN(expected_samples, (uint64_t)MAX_CACHE_SETS))
		builder->cache_sets *= 2;
	builder->cache = tl_pages_alloc(builder->cache_sets, CACHE_WAYS * sizeof *builder->cache);
	return builder->cache ? NULL : tl_error_nomem();
}

struct tl_error *tl_builder_start(struct tl_builder *builder, uint64_t expected_samples)
{
	TL_TRY(tl_check_listed_ids(builder->unwinder.locator, &builder->modules));
	struct tl_binary unknown = { .kind = TL_BINARY_ANONYMOUS, .name = TL_UNKNOWN_MODULE };
	TL_TRY(tl_modules_intern(&builder->modules, &unknown, &builder->placer.unknown_module));
	builder->adds_up = tl_leaves_suffice(builder->sink->detail);
	TL_TRY(builder->adds_up ? tl_leaves_start(&builder->leaves)
				: create_cache(builder, expected_samples));
	builder->has_started = true;
	TL_TRY(tl_history_seal(&builder->history, &builder->clock, builder->sink));
	return builder->has_monotonic_stamps && builder->sink->detail & TL_DETAIL_NAMES
		       ? tl_jit_owners_settle_dumps(&builder->frames.namer.jit,
						    builder->clock.clusters->last)
		       : NULL;
}

static struct tl_error *identify_thread(struct tl_builder *builder, struct tl_recent_thread *thread)
{
	if (!(builder->sink->detail & (TL_DETAIL_THREADS | TL_DETAIL_PHASES)))
		return NULL;
	const struct tl_cgroup_entry *cgroup = tl_map_find(&builder->cgroups, &thread->cgroup);
	uint32_t path = cgroup ? cgroup->path : 0;
	uint32_t key[6] = { (uint32_t)thread->pid, (uint32_t)thread->tid, thread->moment.name,
			    thread->moment.process_name, path };
	bool added;
	struct tl_thread_entry *entry = tl_map_intern(&builder->threads, key, &added);
	if (!entry)
		return tl_error_nomem();
	thread->id = tl_map_position(&builder->threads, entry) + 1;
	struct tl_thread row = {
		.id = thread->id,
		.pid = thread->pid,
		.tid = thread->tid,
		.name = tl_names_text(&builder->history.names,
				      thread->moment.name ? thread->moment.name
							  : thread->moment.process_name),
		.process_name = tl_names_text(&builder->history.names, thread->moment.process_name),
		.cgroup = tl_names_text(&builder->history.names, path),
	};
	return added ? tl_sink_row(builder->sink, &row) : NULL;
}

static __attribute__((noinline)) struct tl_error *look_up_thread(struct tl_builder *builder,
								 const struct tl_raw_sample *raw,
								 struct tl_recent_thread *thread)
{
	struct tl_moment moment =
		tl_history_at(&builder->history, raw->position, raw->pid, raw->tid);
	if (builder->frames.namer.jit.has_timed)
		tl_jit_owners_at(&builder->frames.namer.jit, raw->pid, raw->position, &moment);
	/* Each load of generated code begins a new context, so no cached stack outlives its code.
	 */
	uint32_t context[] = { (uint32_t)raw->pid, moment.process, moment.kernel,
			       moment.guest_kernel, moment.jit_loads };
	*thread = (struct tl_recent_thread){
		.pid = raw->pid,
		.tid = raw->tid,
		.cgroup = raw->cgroup,
		.moment = moment,
		.runtime = tl_history_runtime(&builder->history, moment.process),
		.context = tl_digest_of(context, sizeof context).low | 1,
		.kernel_context =
			tl_hash_step(tl_hash_step((uintptr_t)&tl_hash_seed, moment.kernel), 0),
	};
	return identify_thread(builder, thread);
}

static inline bool is_thread_then(const struct tl_recent_thread *thread, int32_t pid, int32_t tid,
				  uint64_t cgroup, uint64_t position)
{
	return thread->tid == tid && thread->pid == pid && thread->context &&
	       thread->cgroup == cgroup && position >= thread->moment.valid.first &&
	       position <= thread->moment.valid.last;
}

static inline struct tl_error *find_thread(struct tl_builder *builder,
					   const struct tl_raw_sample *raw,
					   struct tl_recent_thread **found)
{
	*found = &builder->recent[(uint32_t)raw->tid % TL_RECENT_THREADS];
	return is_thread_then(*found, raw->pid, raw->tid, raw->cgroup, raw->position)
		       ? NULL
		       : look_up_thread(builder, raw, *found);
}

struct tl_error *tl_builder_thread_at(struct tl_builder *builder, int32_t pid, int32_t tid,
				      uint64_t position, uint32_t *id)
{
	struct tl_recent_thread *thread = &builder->recent[(uint32_t)tid % TL_RECENT_THREADS];
	if (!is_thread_then(thread, pid, tid, 0, position)) {
		struct tl_raw_sample raw = { .pid = pid, .tid = tid, .position = position };
		TL_TRY(look_up_thread(builder, &raw, thread));
	}
	*id = thread->id;
	return NULL;
}

static struct tl_cached_stack *set_for(const struct tl_builder *builder, struct tl_digest digest)
{
	return builder->cache + (digest.high >> 32 & (builder->cache_sets - 1)) * CACHE_WAYS;
}

static struct tl_error *find_stack(struct tl_builder *builder,
				   const struct tl_waiting_sample *waiting,
				   struct tl_sample *sample)
{
	struct tl_digest digest = waiting->digest;
	struct tl_cached_stack *set = set_for(builder, digest);
	for (int way = 0; way < CACHE_WAYS; way++) {
		if (set[way].low == digest.low && set[way].high == (uint32_t)digest.high &&
		    set[way].stack > builder->frames.flushed_stacks) {
			sample->stack = set[way].stack;
			return NULL;
		}
	}
	struct tl_raw_sample raw = {
		.position = waiting->position,
		.ip = waiting->ip,
		.cgroup = waiting->cgroup,
		.pid = waiting->pid,
		.tid = waiting->tid,
		.mode = sample->mode,
		.chain = waiting->borrowed_chain || !waiting->chain_length
				 ? waiting->borrowed_chain
				 : (const unsigned char *)&builder->chains
					   .items[waiting->chain_start],
		.chain_length = waiting->chain_length,
	};
	struct tl_recent_thread *thread;
	TL_TRY(find_thread(builder, &raw, &thread));
	TL_TRY(tl_placer_stack(&builder->placer, &thread->moment, &raw, &sample->stack));
	memmove(set + 1, set, (CACHE_WAYS - 1) * sizeof *set);
	set[0] = (struct tl_cached_stack){ .low = digest.low,
					   .high = (uint32_t)digest.high,
					   .stack = sample->stack };
	return NULL;
}

static struct tl_error *play_roles(struct tl_builder *builder)
{
	for (size_t i = 0; i < builder->batched; i++) {
		const struct tl_waiting_sample *waiting = &builder->waiting[i];
		if (waiting->role == TL_SAMPLE_PLAIN)
			continue;
		struct tl_turn turn = { .stamp = waiting->position,
					.pid = waiting->pid,
					.tid = waiting->tid };
		TL_TRY(tl_phases_add_sample(builder, waiting->role, &builder->batch[i], turn));
	}
	return NULL;
}

static struct tl_error *keep_payload(struct tl_builder *builder, const char *json)
{
	tl_bytes_string(&builder->payload_texts, json);
	TL_TRY(tl_bytes_check(&builder->payload_texts));
	builder->batch[builder->batched].payload = &builder->payloads[builder->batched];
	return NULL;
}

/* For when their texts have stopped moving. */
static void point_to_payloads(struct tl_builder *builder)
{
	for (size_t i = 0, at = 0; at < builder->payload_texts.count; i++) {
		if (!builder->batch[i].payload)
			continue;
		builder->payloads[i].json = (const char *)builder->payload_texts.items + at;
		at += strlen(builder->payloads[i].json) + 1;
	}
	builder->payload_texts.count = 0;
}

struct tl_error *tl_builder_send_batch(struct tl_builder *builder)
{
	size_t count = builder->batched;
	for (size_t i = 0; i < count; i++)
		TL_TRY(find_stack(builder, &builder->waiting[i], &builder->batch[i]));
	if (builder->phases.sources && tl_builder_wants_turns(builder))
		TL_TRY(play_roles(builder));
	/* Only now have the dumps' bytes stopped moving. */
	for (size_t i = 0, at = 0; at < builder->dump_bytes.count; i++) {
		builder->dumps[i].bytes = builder->dump_bytes.items + at;
		at += builder->batch[i].dump ? builder->dumps[i].size : 0;
	}
	point_to_payloads(builder);
	builder->batched = builder->chains.count = builder->dump_bytes.count = 0;
	TL_TRY(tl_frames_send(&builder->frames, builder->batch, count));
	return tl_frames_are_full(&builder->frames) ? tl_frames_flush(&builder->frames) : NULL;
}

struct user_space {
	const struct tl_spaces *spaces;
	uint32_t version;
};

static const struct tl_region *find_user_region(const void *context, uint64_t address)
{
	const struct user_space *space = context;
	return tl_spaces_find(space->spaces, space->version, address);
}

static struct tl_error *unwind(struct tl_builder *builder, const struct tl_recent_thread *thread,
			       struct tl_frame_state state, size_t start)
{
	struct user_space space = { .spaces = &builder->history.spaces,
				    .version = thread->moment.process };
	struct tl_memory_map map = { .find = find_user_region, .context = &space };
	enum tl_cut cut;
	TL_TRY(tl_chain_unwind(&builder->chains, start, &builder->unwinder, map, &state, &cut));
	if (cut != TL_CUT_BINARY || !(builder->sink->detail & TL_DETAIL_DUMPS))
		return NULL;
	size_t before = builder->dump_bytes.count;
	tl_dump_save(&state, map, &builder->modules, &builder->dump_bytes);
	builder->dumps[builder->batched].size = builder->dump_bytes.count - before;
	builder->batch[builder->batched].dump = &builder->dumps[builder->batched];
	return tl_bytes_check(&builder->dump_bytes);
}

static struct tl_error *add_link_register(struct tl_builder *builder,
					  const struct tl_recent_thread *thread,
					  uint64_t link_register, size_t start)
{
	struct user_space space = { .spaces = &builder->history.spaces,
				    .version = thread->moment.process };
	struct tl_memory_map map = { .find = find_user_region, .context = &space };
	return tl_chain_add_link_register(&builder->chains, start, &builder->unwinder, map,
					  link_register, builder->placer.max_chain);
}

static struct tl_error *append_chain(struct tl_chains *chains, const unsigned char *chain,
				     size_t length)
{
	TL_TRY(tl_vec_reserve(chains, chains->count + length));
	memcpy(chains->items + chains->count, chain, length * 8);
	chains->count += length;
	return NULL;
}

static struct tl_error *copy_chain(struct tl_builder *builder,
				   const struct tl_recent_thread *thread,
				   const struct tl_raw_sample *raw)
{
	struct tl_chains *chains = &builder->chains;
	size_t start = chains->count;
	if (raw->chain_length)
		TL_TRY(append_chain(chains, raw->chain, raw->chain_length));
	for (size_t i = start;
	     builder->big_endian_chains != TL_HOST_IS_BIG_ENDIAN && i < chains->count; i++)
		chains->items[i] = __builtin_bswap64(chains->items[i]);
	if (raw->user_state)
		return unwind(builder, thread, *raw->user_state, start);
	if (raw->link_register && !tl_mode_is_guest(raw->mode))
		return add_link_register(builder, thread, raw->link_register, start);
	return raw->calls ? tl_chain_add_calls(chains, start, raw->ip, *raw->calls) : NULL;
}

static struct tl_error *set_aside(struct tl_builder *builder, const struct tl_recent_thread *thread,
				  const struct tl_raw_sample *raw)
{
	size_t start = builder->chains.count, length = 0;
	struct tl_digest digest = { .low = 0, .high = 0 };
	bool wants_chain = builder->sink->detail & TL_DETAIL_CALLERS;
	bool borrows = wants_chain && raw->chain_digest &&
		       builder->big_endian_chains == TL_HOST_IS_BIG_ENDIAN;
	if (borrows) {
		length = raw->chain_length;
		digest = *raw->chain_digest;
	} else if (wants_chain) {
		TL_TRY(copy_chain(builder, thread, raw));
		length = builder->chains.count - start;
		if (length)
			digest = tl_digest_of(builder->chains.items + start, length * 8);
	}
	digest.low ^= raw->ip;
	digest.high =
		tl_hash_step(tl_hash_step(digest.high ^ thread->context, raw->mode), digest.low);
	__builtin_prefetch(set_for(builder, digest));
	struct tl_waiting_sample *waiting = &builder->waiting[builder->batched];
	waiting->digest.low = digest.low;
	waiting->digest.high = digest.high;
	waiting->position = raw->position;
	waiting->ip = raw->ip;
	waiting->cgroup = raw->cgroup;
	waiting->role = raw->role;
	waiting->pid = raw->pid;
	waiting->tid = raw->tid;
	waiting->chain_start = (uint32_t)start;
	waiting->chain_length = (uint32_t)length;
	waiting->borrowed_chain = borrows ? raw->chain : NULL;
	return NULL;
}

struct tl_error *tl_builder_return_chains(struct tl_builder *builder)
{
	for (size_t i = 0; i < builder->batched; i++) {
		struct tl_waiting_sample *waiting = &builder->waiting[i];
		if (!waiting->borrowed_chain)
			continue;
		waiting->chain_start = (uint32_t)builder->chains.count;
		TL_TRY(append_chain(&builder->chains, waiting->borrowed_chain,
				    waiting->chain_length));
		waiting->borrowed_chain = NULL;
	}
	return NULL;
}

static inline uint64_t take_period(struct tl_builder *builder, const struct tl_raw_sample *raw,
				   uint64_t max_period)
{
	struct tl_event_scale *event = &builder->events.items[raw->event - 1];
	uint64_t period = raw->period;
	if (event->scale != 0)
		period = (uint64_t)TL_MIN((double)period * event->scale + 0.5,
					  (double)MAX_PERIOD_SUM);
	if (period > max_period || period > INT64_MAX - event->sum) {
		builder->absurd_periods++;
		period = 0;
	}
	event->sum += period;
	return period;
}

/* Field by field: a copy of a whole struct stalls on the stores just made to it. */
static inline void convert(struct tl_builder *builder, uint32_t thread,
			   const struct tl_raw_sample *raw, uint64_t max_period,
			   struct tl_sample *sample)
{
	sample->time = tl_clock_time(&builder->clock, raw->stamp);
	sample->period = take_period(builder, raw, max_period);
	sample->count = 0;
	sample->event = raw->event;
	sample->thread = thread;
	sample->stack = 0;
	sample->cpu = (int16_t)raw->cpu;
	sample->mode = (uint8_t)raw->mode;
	sample->access = NULL;
	sample->dump = NULL;
	sample->payload = NULL;
}

/* Unwinds it once more, so that the verdict is the same whether or not callers are imported. */
static struct tl_error *judge_dump(struct tl_builder *builder, struct tl_memory_map map,
				   const struct tl_raw_sample *raw, enum tl_stack_ending *ending)
{
	struct tl_frame_state state = *raw->user_state;
	enum tl_cut cut;
	TL_TRY(tl_unwind(&builder->unwinder, map, &state, &cut));
	if (cut == TL_CUT_DEPTH)
		*ending = raw->dump_is_full ? TL_ENDING_FULL_DUMP : TL_ENDING_SHORT_DUMP;
	if (cut != TL_CUT_RULES)
		return NULL;
	/* A whole stack ends for want of rules too, where the C library has none. */
	size_t callers = builder->unwinder.callers.count;
	const struct tl_region *last =
		callers ? map.find(map.context, builder->unwinder.callers.items[callers - 1])
			: NULL;
	if (callers < 2 || (last && tl_modules_binary(&builder->modules, last->module)->kind ==
					    TL_BINARY_ANONYMOUS))
		*ending = TL_ENDING_NO_RULES;
	return NULL;
}

/* A user's chain is a marker, the sampled address, and then the callers. */
static bool has_user_chain(const struct tl_raw_sample *raw)
{
	return raw->mode == TL_MODE_USER && raw->chain_length >= 2 && !raw->calls;
}

static enum tl_stack_ending judge_chain(const struct tl_builder *builder, struct tl_memory_map map,
					const struct tl_raw_sample *raw)
{
	struct tl_cursor chain =
		tl_cursor_over(raw->chain, raw->chain_length * 8, builder->big_endian_chains);
	if (raw->chain_length <= 3)
		return TL_ENDING_ASTRAY;
	uint64_t caller = tl_peek_u64(chain, 16), root = tl_peek_u64(chain, chain.left - 8);
	if (map.find(map.context, raw->ip) && !map.find(map.context, caller - 1))
		return TL_ENDING_ASTRAY;
	return raw->chain_length - 1 == builder->placer.max_chain && map.find(map.context, root - 1)
		       ? TL_ENDING_LIMIT
		       : TL_ENDING_OTHER;
}

static __attribute__((noinline, cold)) struct tl_error *
judge_stack(struct tl_builder *builder, const struct tl_recent_thread *thread,
	    const struct tl_raw_sample *raw)
{
	struct user_space space = { .spaces = &builder->history.spaces,
				    .version = thread->moment.process };
	struct tl_memory_map map = { .find = find_user_region, .context = &space };
	enum tl_stack_ending ending = TL_ENDING_OTHER;
	if (raw->user_state)
		TL_TRY(judge_dump(builder, map, raw, &ending));
	else
		ending = judge_chain(builder, map, raw);
	tl_census_add_ending(&builder->census, ending);
	return NULL;
}

static inline struct tl_error *take_census(struct tl_builder *builder,
					   struct tl_recent_thread *thread,
					   const struct tl_raw_sample *raw)
{
	struct tl_census *census = &builder->census;
	bool user_stack = has_user_chain(raw);
	if ((raw->user_state || (user_stack && !raw->has_dump)) && tl_census_judges_next(census))
		TL_TRY(judge_stack(builder, thread, raw));
	if (thread->runtime && !thread->is_in_census) {
		thread->is_in_census = true;
		TL_TRY(tl_census_add_process(census, raw->pid, thread->runtime));
	}
	census->samples++;
	census->samples_of[thread->runtime]++;
	bool has_callers = raw->chain_length > 2 || raw->calls || raw->has_dump;
	census->samples_with[(raw->access != NULL) * TL_TRAIT_ACCESS |
			     has_callers * TL_TRAIT_CALLERS | user_stack * TL_TRAIT_USER_STACK |
			     (raw->chain_length <= 3) * TL_TRAIT_SHORT_CHAIN |
			     raw->has_dump * TL_TRAIT_DUMP |
			     raw->dump_is_full * TL_TRAIT_FULL_DUMP]++;
	return NULL;
}

static __attribute__((noinline)) struct tl_error *
batch_sample(struct tl_builder *builder, const struct tl_recent_thread *thread,
	     const struct tl_raw_sample *raw)
{
	struct tl_sample *sample = &builder->batch[builder->batched];
	convert(builder, thread->id, raw, MAX_PERIOD, sample);
	TL_TRY(set_aside(builder, thread, raw));
	if (raw->payload)
		TL_TRY(keep_payload(builder, raw->payload));
	if (raw->access && builder->sink->detail & TL_DETAIL_ANY_MEMORY) {
		struct tl_access *access = &builder->accesses[builder->batched];
		*access = *raw->access;
		tl_access_complete(access, builder->events.items[raw->event - 1].implied);
		sample->access = access;
		TL_TRY(tl_placer_data(&builder->placer, &thread->moment, raw->mode, access));
	}
	builder->batched++;
	return builder->batched == TL_SAMPLE_BATCH ? tl_builder_send_batch(builder) : NULL;
}

struct tl_error *tl_builder_sample(struct tl_builder *builder, const struct tl_raw_sample *raw)
{
	struct tl_recent_thread *thread;
	TL_TRY(find_thread(builder, raw, &thread));
	TL_TRY(take_census(builder, thread, raw));
	if (!builder->adds_up)
		return batch_sample(builder, thread, raw);
	return tl_leaves_add(&builder->leaves, &thread->moment,
			     raw->mode == TL_MODE_KERNEL ? thread->kernel_context : thread->context,
			     raw, take_period(builder, raw, MAX_PERIOD));
}

struct tl_error *tl_builder_named_thread(struct tl_builder *builder, int32_t pid, int32_t tid,
					 const char *name, const char *process_name, uint32_t *id)
{
	struct tl_recent_thread thread = { .pid = pid, .tid = tid };
	TL_TRY(tl_names_intern(&builder->history.names, name, &thread.moment.name));
	TL_TRY(tl_names_intern(&builder->history.names, process_name, &thread.moment.process_name));
	TL_TRY(identify_thread(builder, &thread));
	*id = thread.id;
	return NULL;
}

struct tl_error *tl_builder_stacked_sample(struct tl_builder *builder,
					   const struct tl_raw_sample *raw, uint32_t thread,
					   struct tl_named_stack stack)
{
	struct tl_sample sample;
	convert(builder, thread, raw, MAX_PERIOD_SUM, &sample);
	sample.stack = stack.id;
	struct tl_payload payload = { raw->payload };
	sample.payload = raw->payload ? &payload : NULL;
	struct tl_access access;
	builder->census.samples_with[TL_TRAIT_ACCESS] += raw->access != NULL;
	if (raw->access && builder->sink->detail & TL_DETAIL_ANY_MEMORY) {
		access = *raw->access;
		access.address = builder->sink->detail & TL_DETAIL_DATA ? access.address : 0;
		tl_access_complete(&access, builder->events.items[raw->event - 1].implied);
		sample.access = &access;
	}
	if (raw->role != TL_SAMPLE_PLAIN && tl_builder_wants_turns(builder))
		TL_TRY(tl_phases_add_sample(builder, raw->role, &sample,
					    (struct tl_turn){ .stamp = raw->position,
							      .pid = raw->pid,
							      .tid = raw->tid }));
	if (raw->count > 1 && builder->census.samples < TL_MAX_SAMPLE_COUNTS &&
	    raw->count <= TL_MAX_SAMPLE_COUNTS - builder->census.samples)
		sample.count = raw->count;
	else
		builder->absurd_counts += raw->count > 1;
	builder->census.samples += tl_sample_count(&sample);
	builder->census.samples_with[TL_TRAIT_CALLERS] +=
		stack.has_callers ? tl_sample_count(&sample) : 0;
	TL_TRY(tl_frames_send(&builder->frames, &sample, 1));
	return tl_frames_are_full(&builder->frames) ? tl_frames_flush(&builder->frames) : NULL;
}
