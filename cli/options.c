#include "cli/options.h"

#include "cli/spelling.h"
#include "cli/terminal.h"
#include "cli/values.h"

enum {
	DEFAULT_ROWS = 20,
	HELP_COLUMN = 26
};

struct option {
	const char *name;
	const char *letter;   /* "-o", or NULL */
	const char *argument; /* what --help calls it; NULL for a switch */
	enum option_set set;
	value_parser *parse;
	size_t field;
	const char *help;
};

#define FIELD(name) offsetof(struct options, name)

/* clang-format off */
static const struct option table[] = {
	{ "--output", "-o", "STORE", OPTIONS_IMPORT, parse_word, FIELD(output),
	  "the store to write" },
	{ "--append", NULL, NULL, OPTIONS_IMPORT, parse_switch, FIELD(append),
	  "add to the store if it exists" },
	{ "--force", NULL, NULL, OPTIONS_IMPORT, parse_switch, FIELD(force),
	  "replace the store if it exists" },

	{ "--by", NULL, "KEY[,KEY]", OPTIONS_HOTSPOTS, parse_word_list, FIELD(by),
	  "function (default), module, address, thread, process, cpu, mode, line, file" },
	{ "--inclusive", NULL, NULL, OPTIONS_HOTSPOTS, parse_switch, FIELD(inclusive),
	  "also count the samples of what each function calls" },
	{ "--by", NULL, "KEY[,KEY]", OPTIONS_TOPDOWN, parse_word_list, FIELD(by),
	  "function, module, thread, process or cpu; for counts, interval or cpu" },
	{ "--cpu-model", NULL, "NAME", OPTIONS_TOPDOWN | OPTIONS_REPORT, parse_word, FIELD(cpu_model),
	  "if the recording does not say: skylake, zen4, neoverse-n2, ..." },
	{ "--metrics", NULL, "FILE", OPTIONS_TOPDOWN, parse_word, FIELD(metrics),
	  "Intel's or perf's JSON formulas, for deeper levels" },
	{ "--by", NULL, "KEY[,KEY]", OPTIONS_MEMORY, parse_word_list, FIELD(by),
	  "level, data, mapping, page, cacheline, function, module, thread, ..." },
	{ "--contention", NULL, NULL, OPTIONS_MEMORY, parse_switch, FIELD(contention),
	  "rank the cache lines that cores take from each other" },
	{ "--add", NULL, "PATH", OPTIONS_ADD, parse_another_word, FIELD(added_symbols),
	  "add names from these binaries to the store; may be repeated" },
	{ "--callers", NULL, NULL, OPTIONS_CALLTREE, parse_switch, FIELD(callers),
	  "from each sampled function out to its callers" },
	{ "--focus", NULL, "FUNCTION", OPTIONS_CALLTREE, parse_word, FIELD(focus),
	  "only what this function calls, or with --callers what calls it" },
	{ "--min-percent", NULL, "PERCENT", OPTIONS_CALLTREE, parse_percent, FIELD(min_percent),
	  "leave out smaller branches (default 1)" },
	{ "--all", NULL, NULL, OPTIONS_ANNOTATE, parse_switch, FIELD(whole),
	  "also show long stretches without samples" },
	{ "--fail-above", NULL, "PERCENT", OPTIONS_DIFF, parse_percent, FIELD(fail_above),
	  "exit 3 if a share rose by more points than this, beyond noise" },
	{ "--by", NULL, "KEY[,KEY]", OPTIONS_TIMELINE, parse_word_list, FIELD(by),
	  "thread (default), process, cpu, function, module, mode" },
	{ "--buckets", NULL, "N", OPTIONS_TIMELINE, parse_count, FIELD(buckets),
	  "stretches of time (default 50, or what fits the terminal)" },
	{ "--to", NULL, "FORMAT", OPTIONS_EXPORT, parse_word, FIELD(to),
	  "folded, pprof, speedscope, perf-script or svg" },
	{ "--weight", NULL, "UNIT", OPTIONS_EXPORT, parse_word, FIELD(weight),
	  "period (default) or samples" },
	{ "--output", "-o", "FILE", OPTIONS_OUTPUT, parse_word, FIELD(output),
	  "the file to write" },
	{ "--force", NULL, NULL, OPTIONS_OUTPUT, parse_switch, FIELD(force),
	  "replace the file if it exists" },
	{ "--split", NULL, "SIZE", OPTIONS_PACK, parse_size, FIELD(split),
	  "write parts of at most this size, such as 70M" },
	{ "--redact", NULL, NULL, OPTIONS_PACK, parse_switch, FIELD(redact),
	  "leave out host and user names, commands, directories, logs and code" },
	{ "--pid", "-p", "PID[,PID]", OPTIONS_RECORD, parse_numbers, FIELD(filter.pids),
	  "running processes" },
	{ "--all-cpus", "-a", NULL, OPTIONS_RECORD, parse_switch, FIELD(all_cpus),
	  "everything on this machine" },
	{ "--duration", NULL, "SECONDS", OPTIONS_RECORD, parse_seconds, FIELD(duration),
	  "stop after this long, and end the command" },
	{ "--event", "-e", "EVENT[,EVENT]", OPTIONS_RECORD, parse_word_list, FIELD(events),
	  "cycles (default), instructions, cache-misses, cpu-clock, page-faults, ..." },
	{ "--frequency", "-F", "HZ", OPTIONS_RECORD, parse_count, FIELD(frequency),
	  "samples per second of each thread (default 999)" },
	{ "--call-graph", NULL, "KIND", OPTIONS_RECORD, parse_word, FIELD(call_graph),
	  "fp (default), none, or dwarf[,BYTES] for code without frame pointers" },
	{ "--type", NULL, "TYPE[,TYPE]", OPTIONS_DUMP, parse_word_list, FIELD(types),
	  "only these records, such as sample, mmap2 or damage" },
	{ "--from", NULL, "OFFSET", OPTIONS_DUMP, parse_offset, FIELD(from_offset),
	  "only records from this byte on" },
	{ "--limit", "-n", "N", OPTIONS_DUMP, parse_count, FIELD(max_records),
	  "stop after this many records" },
	{ "--format", NULL, "FORMAT", OPTIONS_DUMP, parse_format, FIELD(renderer),
	  "text (default), or json for one object on each line" },
	{ "--baseline", NULL, "INPUT", OPTIONS_REPORT, parse_word, FIELD(baseline),
	  "an earlier recording to compare with" },
	{ "--output", "-o", "DIR", OPTIONS_BATCH, parse_word, FIELD(output),
	  "the folder to write" },
	{ "--from", NULL, "LIST", OPTIONS_BATCH, parse_word, FIELD(from_list),
	  "a file with an input on each line, or - for standard input" },
	{ "--jobs", "-j", "N", OPTIONS_BATCH, parse_count, FIELD(jobs),
	  "worker processes (default: one for each CPU)" },
	{ "--timeout", NULL, "SECONDS", OPTIONS_BATCH, parse_seconds, FIELD(duration),
	  "for each input (default 600)" },
	{ "--max-memory", NULL, "SIZE", OPTIONS_BATCH, parse_size, FIELD(max_memory),
	  "for each input (default 2G)" },
	{ "--shard", NULL, "I/N", OPTIONS_BATCH, parse_word, FIELD(shard),
	  "do share I of N, counted from 0 (default: the Slurm array task's)" },
	{ "--merge", NULL, NULL, OPTIONS_BATCH, parse_switch, FIELD(merge),
	  "build the index and summary from what the shards did" },
	{ "--inline", NULL, NULL, OPTIONS_INLINE, parse_switch, FIELD(inlined),
	  "count inlined functions for themselves" },
	{ "--fail-on", NULL, "SEVERITY", OPTIONS_DOCTOR, parse_word, FIELD(fail_on),
	  "exit 3 if there is a warning, or an error" },
	{ "--rules", NULL, "FILE", OPTIONS_RULES, parse_another_word, FIELD(rules),
	  "your own rules for log lines; may be repeated" },
	{ "--explain", NULL, "ID", OPTIONS_DOCTOR, parse_word, FIELD(explain),
	  "print the background of a finding" },
	{ "--host", NULL, NULL, OPTIONS_DOCTOR, parse_switch, FIELD(host),
	  "check this machine before recording on it" },
	{ "--event", "-e", "EVENT", OPTIONS_EVENT, parse_word, FIELD(event),
	  "a name or id from `tracelite info`" },
	{ "--limit", "-n", "N", OPTIONS_ROWS, parse_count, FIELD(limit),
	  "rows to show (default 20); 0 shows all" },
	{ "--no-demangle", NULL, NULL, OPTIONS_DEMANGLE, parse_switch, FIELD(no_demangle),
	  "show functions by their symbols" },

	{ "--trace", NULL, "NAME", OPTIONS_TRACE, parse_word, FIELD(trace),
	  "one of several traces, by its name in `tracelite info`" },
	{ "--pid", NULL, "PID[,PID]", OPTIONS_FILTER, parse_numbers, FIELD(filter.pids),
	  "only these processes" },
	{ "--tid", NULL, "TID[,TID]", OPTIONS_FILTER, parse_numbers, FIELD(filter.tids),
	  "only these threads" },
	{ "--comm", NULL, "NAME[,NAME]", OPTIONS_FILTER, parse_names, FIELD(filter.comms),
	  "only threads or processes of these names" },
	{ "--cpu", NULL, "CPU[,CPU]", OPTIONS_FILTER, parse_numbers, FIELD(filter.cpus),
	  "only these CPUs; ranges such as 0-3 work too" },
	{ "--mode", NULL, "MODE[,MODE]", OPTIONS_FILTER, parse_modes, FIELD(filter.modes),
	  "user, kernel, guest-user, guest-kernel, hypervisor, unknown" },
	{ "--module", NULL, "NAME[,NAME]", OPTIONS_FILTER, parse_names, FIELD(filter.modules),
	  "only samples taken in these modules" },
	{ "--time", NULL, "FROM-TO", OPTIONS_FILTER, parse_time_range, FIELD(filter),
	  "seconds from the start; either end may be left out" },

	{ "--format", NULL, "FORMAT", OPTIONS_FORMAT, parse_format, FIELD(renderer),
	  "text (default), json, csv or markdown" },
	{ "--symbols", NULL, "PATH", OPTIONS_SYMBOLS, parse_another_word, FIELD(symbols),
	  "binaries of the recorded machine: a file, folder, archive, .deb or .rpm; may be repeated" },
	{ "--kallsyms", NULL, "FILE", OPTIONS_SYMBOLS, parse_word, FIELD(kallsyms),
	  "a copy of the recorded machine's /proc/kallsyms" },
	{ "--guest-kallsyms", NULL, "FILE", OPTIONS_SYMBOLS, parse_word, FIELD(guest_kallsyms),
	  "the same from inside a virtual machine that was sampled" },
	{ "--vmlinux", NULL, "FILE", OPTIONS_SYMBOLS, parse_word, FIELD(vmlinux),
	  "the recorded kernel, with its symbols" },
	{ "--debuginfod", NULL, NULL, OPTIONS_SYMBOLS, parse_switch, FIELD(debuginfod),
	  "download what is missing from the servers in DEBUGINFOD_URLS" },
	{ "--source-map", NULL, "FROM=TO", OPTIONS_SYMBOLS, parse_another_word, FIELD(source_maps),
	  "sources that were built in FROM are now in TO; may be repeated" },
	{ "--max-unpacked", NULL, "SIZE", OPTIONS_INPUT, parse_size, FIELD(limits.unpacked_bytes),
	  "refuse an input that unpacks to more (default 64G)" },
	{ "--max-files", NULL, "N", OPTIONS_INPUT, parse_count, FIELD(limits.files),
	  "refuse an input of more files (default 200000)" },
	{ "--max-nesting", NULL, "N", OPTIONS_INPUT, parse_count, FIELD(limits.nesting),
	  "refuse archives nested more deeply (default 8)" },
	{ "--help", "-h", NULL, OPTIONS_ALWAYS, parse_switch, FIELD(help),
	  "show this" },
};
/* clang-format on */

static struct tl_error *unknown_option(const char *name, unsigned sets)
{
	struct suggestion suggestion = { .typed = name };
	for (size_t i = 0; i < TL_COUNT(table); i++) {
		if (table[i].set & sets)
			suggest(&suggestion, table[i].name);
	}
	if (suggestion.best)
		return tl_error_new(TL_E_USAGE, "unknown option %s; did you mean %s?", name,
				    suggestion.best);
	return tl_error_new(TL_E_USAGE, "this command has no option %s", name);
}

static const struct option *find_option(const char *name, unsigned sets)
{
	for (const struct option *option = table; option < table + TL_COUNT(table); option++)
		if (option->set & sets && (strcmp(option->name, name) == 0 ||
					   (option->letter && strcmp(option->letter, name) == 0)))
			return option;
	return NULL;
}

/* Takes "--name", "--name=value", "--name value", "-n value" or "-nvalue" from `*words`. */
static struct tl_error *parse_option(struct options *options, char ***words, unsigned sets)
{
	const char *word = *(*words)++;
	bool is_long = word[1] == '-';
	size_t length = is_long ? strcspn(word, "=") : 2;
	const char *name = tl_arena_copy_n(&options->strings, word, length),
		   *value = word[length] ? word + length + is_long : NULL;
	TL_TRY(tl_arena_check(&options->strings));
	const struct option *option = find_option(name, sets);
	if (!option)
		return unknown_option(is_long ? name : word, sets);
	if (value && !option->argument)
		return tl_error_new(TL_E_USAGE, "%s takes no value", name);
	if (!value && option->argument && **words)
		value = *(*words)++;
	if (option->argument && !(value && *value))
		return tl_error_new(TL_E_USAGE, "%s needs a value: %s", name, option->argument);
	return tl_error_wrap(
		option->parse((char *)options + option->field, value, &options->strings), "%s",
		name);
}

struct tl_error *options_parse(struct options *options, char **words, unsigned sets)
{
	*options = (struct options){ .renderer = &text_renderer,
				     .limits = TL_DEFAULT_LIMITS,
				     .limit = DEFAULT_ROWS,
				     .min_percent = -1,
				     .fail_above = -1 };
	for (bool only_operands = false; *words;) {
		if (only_operands || (*words)[0] != '-' || !(*words)[1]) {
			/* What follows a command's name is that command's own. */
			only_operands |= (sets & OPTIONS_RECORD) != 0;
			options->command = options->command ? options->command : words;
			TL_TRY(tl_vec_push(&options->operands, *words));
			words++;
		} else if (strcmp(*words, "--") == 0) {
			only_operands = true;
			words++;
		} else {
			TL_TRY(parse_option(options, &words, sets | OPTIONS_ALWAYS));
		}
	}
	return NULL;
}

void options_print_help(unsigned sets)
{
	struct terminal terminal = terminal_of(stdout);
	for (const struct option *option = table; option < table + TL_COUNT(table); option++) {
		if (!(option->set & (sets | OPTIONS_ALWAYS)))
			continue;
		int width = printf("  %s%s%s %s", option->letter ? option->letter : "",
				   option->letter ? ", " : "", option->name,
				   option->argument ? option->argument : "");
		printf("%*s", TL_MAX(HELP_COLUMN - width, 1), "");
		print_wrapped(&terminal, stdout, option->help, HELP_COLUMN, HELP_COLUMN);
	}
}

void options_free(struct options *options)
{
	tl_vec_free(&options->operands);
	tl_vec_free(&options->symbols);
	tl_vec_free(&options->added_symbols);
	tl_vec_free(&options->source_maps);
	tl_vec_free(&options->by);
	tl_vec_free(&options->rules);
	tl_vec_free(&options->events);
	tl_vec_free(&options->types);
	tl_filter_free(&options->filter);
	tl_arena_free(&options->strings);
}
