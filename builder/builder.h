/*
 * builder/ turns what an importer reads into the rows of one trace. An importer hands over raw
 * samples, stacks of names with a weight, or counts; dictionaries, names and chunks stay in here.
 * Besides this header, users need only raw_sample.h, turn.h, finished_wait.h, clock.h and
 * resolver.h.
 *
 * The order is: what happened to processes, and the clock (a first pass over raw samples); the
 * beginning and the events; tl_builder_start, and samples; the finish. Counts need no start.
 *
 * Inside, history.h answers what was mapped at a moment, placer.h makes stacks of addresses,
 * frames.h holds them until a flush, and namer.h then looks up each address once, generated code
 * in the file that jit_owners.h gives its process. Turns wait in
 * turn_sorter.h until their order is certain, when pairing.h makes phases of them and phases.h
 * rows.
 */
#pragma once

#include "builder/clock.h"
#include "builder/raw_sample.h"
#include "builder/turn.h"
#include "model/sink.h"
#include "symbols/locator.h"
#include "symbols/modules.h"

struct tl_builder;

/* Both are borrowed. */
struct tl_error *tl_builder_create(struct tl_sink *sink, struct tl_locator *locator,
				   struct tl_builder **result);
void tl_builder_destroy(struct tl_builder *builder);

/* The trace's binaries, and its clock, which is to see each sample's stamp before the start. */
struct tl_modules *tl_builder_modules(struct tl_builder *builder);
struct tl_clock *tl_builder_clock(struct tl_builder *builder);
/* All that was mapped so far, in any process. */
const struct tl_region *tl_builder_regions(const struct tl_builder *builder, size_t *count);

enum tl_space_kind {
	TL_SPACE_PROCESS,
	TL_SPACE_KERNEL,
	TL_SPACE_GUEST_KERNEL
};

/*
 * What happened to processes and the kernel, in any order. `position` is a time stamp, or what else
 * orders the recording; 0 is before it. A guest kernel is known by the pid of its host process, or
 * by 0 if there is only one.
 */
struct tl_error *tl_builder_map(struct tl_builder *builder, uint64_t position,
				enum tl_space_kind kind, int32_t pid,
				const struct tl_region *region);
struct tl_error *tl_builder_name_thread(struct tl_builder *builder, uint64_t position, int32_t tid,
					const char *name);
struct tl_error *tl_builder_exec(struct tl_builder *builder, uint64_t position, int32_t pid);
struct tl_error *tl_builder_new_thread(struct tl_builder *builder, uint64_t position, int32_t tid,
				       int32_t parent_tid);
struct tl_error *tl_builder_new_process(struct tl_builder *builder, uint64_t position, int32_t pid,
					int32_t parent_pid);
struct tl_error *tl_builder_exit(struct tl_builder *builder, uint64_t position, int32_t pid);
/* Ids are never used again, so a path holds for the whole trace. */
struct tl_error *tl_builder_name_cgroup(struct tl_builder *builder, uint64_t id, const char *path);
/* The recorder's own name for the function at an address. `module` may be NULL. */
struct tl_error *tl_builder_name_address(struct tl_builder *builder, uint64_t address,
					 const char *function, const char *module);
/* The recorder's own source line for an address that it has named. */
struct tl_error *tl_builder_line_of_address(struct tl_builder *builder, uint64_t address,
					    const char *file, uint32_t line);

struct tl_error *tl_builder_begin(struct tl_builder *builder, const char *name, const char *format);
/* Gives the event the next id. Its samples' periods get multiplied by its scale. */
struct tl_error *tl_builder_event(struct tl_builder *builder, struct tl_event *event);
struct tl_error *tl_builder_count(struct tl_builder *builder, const struct tl_counter *counter);

/* Before the start: stamps and positions are of CLOCK_MONOTONIC, as a jitdump's times are. */
void tl_builder_expect_monotonic_stamps(struct tl_builder *builder);
/* The number only sizes a cache. */
struct tl_error *tl_builder_start(struct tl_builder *builder, uint64_t expected_samples);
/* For the raw samples that follow. `longest` is the recorder's limit on addresses, or 0. */
void tl_builder_expect_chains(struct tl_builder *builder, bool big_endian, size_t longest);
struct tl_error *tl_builder_sample(struct tl_builder *builder, const struct tl_raw_sample *raw);
/* Copies those chains that came with a digest and are still needed. */
struct tl_error *tl_builder_return_chains(struct tl_builder *builder);

/* Adds to what the recording is known to have: bits of enum tl_turn_source. */
void tl_builder_expect_turns(struct tl_builder *builder, unsigned sources);
bool tl_builder_wants_turns(const struct tl_builder *builder);
/* After the start, in any order. The clock must have seen stamps around it. */
struct tl_error *tl_builder_turns(struct tl_builder *builder, const struct tl_turn *turns,
				  size_t count);
/* Promises that no turn, and no sample with a role, will come with an earlier stamp. */
struct tl_error *tl_builder_pair_turns_before(struct tl_builder *builder, uint64_t stamp);

/* A frame as a recording names it. What it does not say is NULL or 0. */
struct tl_frame_name {
	const char *function;
	const char *module, *path; /* the module's name is its path's, unless it is given */
	uint64_t offset;
	const char *file;
	uint32_t line;
	bool inlined; /* into the next frame, whose module and offset hold for both */
};

/* The same in the builder's terms. It holds for the whole trace, so an importer may keep it. */
struct tl_frame {
	uint64_t offset;
	uint32_t module; /* never 0 */
	uint32_t name, file, line;
	bool inlined; /* the importer may change it */
};

struct tl_error *tl_builder_frame(struct tl_builder *builder, const struct tl_frame_name *name,
				  struct tl_frame *frame);
/*
 * A sample with its frames, innermost first, in place of addresses. There is at least one, and the
 * last is never taken for inlined. Not for a trace of raw samples.
 */
struct tl_error *tl_builder_named_sample(struct tl_builder *builder,
					 const struct tl_raw_sample *raw,
					 const struct tl_frame *frames, size_t count,
					 enum tl_cut cut);

/* The same in steps, for an importer that keeps its stacks and threads. */
struct tl_named_stack {
	uint32_t id;
	bool has_callers;
};

struct tl_error *tl_builder_named_stack(struct tl_builder *builder, const struct tl_frame *frames,
					size_t count, enum tl_cut cut,
					struct tl_named_stack *stack);
/* A flush makes the builder forget its stacks. It never has a zeroed one. */
bool tl_builder_has_stack(const struct tl_builder *builder, struct tl_named_stack stack);
/* For a recording that names the thread at each sample. Either name may be NULL. */
struct tl_error *tl_builder_named_thread(struct tl_builder *builder, int32_t pid, int32_t tid,
					 const char *name, const char *process_name, uint32_t *id);
/* An access names its own mapping: its module is that of a struct tl_frame. */
struct tl_error *tl_builder_stacked_sample(struct tl_builder *builder,
					   const struct tl_raw_sample *raw, uint32_t thread,
					   struct tl_named_stack stack);

/* For a live source: takes in the changes that were noted since the start, or the last call. */
struct tl_error *tl_builder_catch_up(struct tl_builder *builder);
/* For a live source: sends all that is held back, with its names. */
struct tl_error *tl_builder_flush(struct tl_builder *builder);

struct tl_ending {
	const char *file; /* which evidence of absurd values is about */
	uint64_t lost;
	const int64_t *duration; /* NULL if the samples' stamps tell */
};

struct tl_error *tl_builder_finish(struct tl_builder *builder, struct tl_ending ending);
