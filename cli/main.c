#include "cli/command.h"
#include "cli/messages.h"
#include "cli/spelling.h"
#include "cli/terminal.h"

#include <locale.h>
#include <malloc.h>
#include <unistd.h>

enum {
	EXIT_NO_ANSWER = 1,
	EXIT_USAGE = 2,
	EXIT_FOUND = 3
};

static void print_overview(FILE *stream)
{
	fputs("tracelite " ABOUT_TRACELITE ".\n\n"
	      "Usage: tracelite COMMAND INPUT [options]\n\nCommands:\n",
	      stream);
	for (size_t i = 0; commands[i]; i++)
		fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\n" ABOUT_INPUT "\n\n"
	      "Examples:\n  tracelite doctor upload.zip\n  tracelite hotspots perf.data\n  "
	      "tracelite report perf.data -o report.html\n\n"
	      "`tracelite COMMAND --help` lists a command's options; --version shows the "
	      "version.\n",
	      stream);
}

static void print_help(const struct command *command)
{
	struct terminal terminal = terminal_of(stdout);
	printf("Usage: tracelite %s %s [options]\n\n", command->name, command->operands);
	print_wrapped(&terminal, stdout, command->description, 0, 0);
	puts("\nOptions:");
	options_print_help(command->option_sets);
	printf("\nExamples:\n%s", command->examples);
}

static const struct command *find_command(const char *name)
{
	size_t i = 0;
	while (commands[i] && strcmp(name, commands[i]->name) != 0)
		i++;
	return commands[i];
}

static struct tl_error *unknown_command(const char *name)
{
	struct suggestion suggestion = { .typed = name };
	for (size_t i = 0; commands[i]; i++)
		suggest(&suggestion, commands[i]->name);
	if (suggestion.best)
		return tl_error_new(TL_E_USAGE, "unknown command \"%s\"; did you mean %s?", name,
				    suggestion.best);
	if (access(name, F_OK) == 0)
		return tl_error_new(TL_E_USAGE, "a command comes first, as in `tracelite info %s`",
				    name);
	return tl_error_new(TL_E_USAGE, "unknown command \"%s\"", name);
}

static struct tl_error *run_command(const struct command *command, struct options *options,
				    char **words)
{
	TL_TRY(options_parse(options, words, command->option_sets));
	if (options->help) {
		print_help(command);
		return NULL;
	}
	if (options->operands.count < command->min_operands)
		return tl_error_new(TL_E_USAGE, "usage: tracelite %s %s [options]", command->name,
				    command->operands);
	if (options->operands.count > command->max_operands)
		return tl_error_new(TL_E_USAGE,
				    "unexpected \"%s\"; usage: tracelite %s %s [options]",
				    options->operands.items[command->max_operands], command->name,
				    command->operands);
	return command->run(options);
}

static struct tl_error *dispatch(char **words, const struct command **command)
{
	bool wants_help = strcmp(words[0], "help") == 0 || strcmp(words[0], "--help") == 0 ||
			  strcmp(words[0], "-h") == 0;
	if (strcmp(words[0], "--version") == 0) {
		puts("tracelite " TL_VERSION);
		return NULL;
	}
	if (wants_help && !words[1]) {
		print_overview(stdout);
		return NULL;
	}
	*command = find_command(words[wants_help]);
	if (!*command)
		return unknown_command(words[wants_help]);
	if (wants_help) {
		print_help(*command);
		return NULL;
	}
	struct options options;
	struct tl_error *err = run_command(*command, &options, words + 1);
	options_free(&options);
	return err;
}

int main(int argc, char **argv)
{
	/* Only for character widths: numbers are read and written the same way everywhere. */
	setlocale(LC_CTYPE, "");
	/* Past a file size limit a write then fails, and is reported like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
#ifdef M_MMAP_THRESHOLD
	/* With a fixed threshold, the importer's large tables go back to the system when freed. */
	mallopt(M_MMAP_THRESHOLD, 256 << 10);
#endif
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	const struct command *command = NULL;
	struct tl_error *err = dispatch(argv + 1, &command);
	progress_bar_clear();
	err = tl_error_first(err, check_printed());
	if ((!err || err->code == TL_E_FOUND) && (fflush(stdout) != 0 || ferror(stdout)))
		err = tl_error_first(tl_error_os("cannot write to standard output"), err);
	if (!err)
		return status_of_success;
	enum tl_code code = err->code;
	print_error(err->message);
	tl_error_free(err);
	if (code == TL_E_USAGE)
		fprintf(stderr, "See `tracelite %s%s--help`.\n", command ? command->name : "",
			command ? " " : "");
	deliver_interrupt();
	return code == TL_E_USAGE ? EXIT_USAGE : code == TL_E_FOUND ? EXIT_FOUND : EXIT_NO_ANSWER;
}
