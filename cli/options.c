#include "cli/options.h"

#include "cli/option_table.h"
#include "cli/spelling.h"
#include "cli/terminal.h"

enum {
	DEFAULT_ROWS = 20,
	HELP_COLUMN = 26
};

static struct tl_error *unknown_option(const char *name, unsigned sets)
{
	struct suggestion suggestion = { .typed = name };
	for (const struct option *option = NULL; (option = next_option(sets, option));)
		suggest(&suggestion, option->name);
	if (suggestion.best)
		return tl_error_new(TL_E_USAGE, "unknown option %s; did you mean %s?", name,
				    suggestion.best);
	return tl_error_new(TL_E_USAGE, "this command has no option %s", name);
}

static const struct option *find_option(const char *name, unsigned sets)
{
	for (const struct option *option = NULL; (option = next_option(sets, option));)
		if (strcmp(option->name, name) == 0 ||
		    (option->letter && strcmp(option->letter, name) == 0))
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
			TL_TRY(parse_option(options, &words, sets));
		}
	}
	return NULL;
}

void options_print_help(unsigned sets)
{
	struct terminal terminal = terminal_of(stdout);
	for (const struct option *option = NULL; (option = next_option(sets, option));) {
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
