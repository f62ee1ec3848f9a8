/*
 * Writes the man pages and shell completions from the tables of commands and options.
 *
 * Usage: generate MAN_FOLDER DATA_FOLDER, both relative to the prefix that meson installs to.
 */
#include <stdio.h>
#include <sys/stat.h>

#include "cli/command.h"

/* Makes standard output lead to the file. */
static void begin_file(const char *folder, const char *name, const char *command,
		       const char *suffix)
{
	char path[4096];
	const char *root = getenv(*folder == '/' ? "DESTDIR" : "MESON_INSTALL_DESTDIR_PREFIX");
	snprintf(path, sizeof path, "%s/%s/%s%s%s", root ? root : "", folder, name, command,
		 suffix);
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0755);
	}
	if (fflush(stdout) != 0 || !freopen(path, "w", stdout)) {
		perror(path);
		exit(EXIT_FAILURE);
	}
}

/* Each of `special` gets a backslash before it. */
static void print_escaped(const char *text, const char *special)
{
	for (; *text; text++)
		printf(strchr(special, *text) ? "\\%c" : "%c", *text);
}

static void print_roff(const char *before, const char *text)
{
	printf("%s\\&", before);
	print_escaped(text, "-\\");
	putchar('\n');
}

static void print_command_page(const struct command *command)
{
	const struct tl_option *option;
	printf(".TH TRACELITE-%s 1 \"\" \"tracelite " TL_VERSION
	       "\"\n.SH NAME\ntracelite-%s \\- %s\n",
	       command->name, command->name, command->usage.summary);
	printf(".SH SYNOPSIS\n.B tracelite %s\n[options]\n", command->name);
	print_roff("", command->usage.operands);
	print_roff(".SH DESCRIPTION\n", command->usage.description);
	puts(".SH OPTIONS");
	for (size_t i = 0; (option = tl_option_at(&command->usage, i)); i++) {
		char usage[96];
		snprintf(usage, sizeof usage, "%s%s%s %s", option->letter ? option->letter : "",
			 option->letter ? ", " : "", option->name,
			 option->argument ? option->argument : "");
		print_roff(".TP\n.B ", usage);
		print_roff("", option->help);
	}
	print_roff(".SH EXAMPLES\n.nf\n", command->usage.examples);
	puts(".fi\n.SH SEE ALSO\n.BR tracelite (1)");
}

static void print_main_page(void)
{
	puts(".TH TRACELITE 1 \"\" \"tracelite " TL_VERSION
	     "\"\n.SH NAME\ntracelite \\- " ABOUT_TRACELITE
	     "\n.SH SYNOPSIS\n.B tracelite\nUPLOAD\n.br\n.B tracelite\nCOMMAND INPUT [options]");
	print_roff(".SH DESCRIPTION\n", ABOUT_INPUT);
	puts(".SH COMMANDS");
	for (const struct command *command = all_commands(); command->name; command++)
		printf(".TP\n.BR tracelite-%s (1)\n%s\n", command->name, command->usage.summary);
	puts(".SH EXIT STATUS\n.TP\n0\nanswered, perhaps from a damaged input\n.TP\n1\ncould not "
	     "answer\n.TP\n2\nwrong usage\n.TP\n3\n"
	     "found what it was asked to fail on, damage, or inputs of a batch that failed\n"
	     ".SH ENVIRONMENT\n.TP\n.B TMPDIR\nwhere temporary data goes; else /var/tmp\n.TP\n.BR "
	     "NO_COLOR \", \" COLUMNS\nhow text is shown");
}

static void print_bash(void)
{
	const struct tl_option *option;
	fputs("_tracelite() {\n\tlocal word=${COMP_WORDS[COMP_CWORD]} words=\n\tif ((COMP_CWORD == "
	      "1)); then\n\t\twords='",
	      stdout);
	for (const struct command *command = all_commands(); command->name; command++)
		printf("%s ", command->name);
	puts("'\n\telse\n\t\tcase ${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]}:$word in");
	for (const struct command *command = all_commands(); command->name; command++) {
		for (size_t i = 0; (option = tl_option_at(&command->usage, i)); i++)
			if (option->choices)
				printf("\t\t%s:%s:*) words='%s' ;;\n", command->name, option->name,
				       option->choices);
		printf("\t\t%s:*:-*) words='", command->name);
		for (size_t i = 0; (option = tl_option_at(&command->usage, i)); i++)
			printf("%s ", option->name);
		puts("' ;;");
	}
	puts("\t\tesac\n\tfi\n\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- "
	     "\"$word\")\n}\ncomplete -o default -F _tracelite tracelite");
}

static void print_zsh(void)
{
	const struct tl_option *option;
	static const char special[] = "\"$`[]:";
	puts("#compdef tracelite\nif ((CURRENT == 2)); then\n\tlocal -a known=(");
	for (const struct command *command = all_commands(); command->name; command++)
		printf("\t\t\"%s:%s\"\n", command->name, command->usage.summary);
	puts("\t)\n\t_describe command known\n\t_files\n\treturn\nfi\nshift "
	     "words\n((CURRENT--))\ncase "
	     "$words[1] in");
	for (const struct command *command = all_commands(); command->name; command++) {
		printf("%s) _arguments \\\n", command->name);
		for (size_t i = 0; (option = tl_option_at(&command->usage, i)); i++) {
			printf("\t\"*%s[", option->name);
			print_escaped(option->help, special);
			if (option->choices)
				printf("]:value:(%s)\" \\\n", option->choices);
			else
				printf("]%s\" \\\n", option->argument ? ":value:_files" : "");
		}
		puts("\t'*:input:_files' ;;");
	}
	puts("esac");
}

static void print_fish(void)
{
	const struct tl_option *option;
	for (const struct command *command = all_commands(); command->name; command++) {
		printf("complete -c tracelite -n __fish_use_subcommand -f -a %s -d \"%s\"\n",
		       command->name, command->usage.summary);
		for (size_t i = 0; (option = tl_option_at(&command->usage, i)); i++) {
			printf("complete -c tracelite -n '__fish_seen_subcommand_from %s' -l %s",
			       command->name, option->name + strlen("--"));
			if (option->letter)
				printf(" -s %s", option->letter + 1);
			if (option->choices)
				printf(" -x -a '%s'", option->choices);
			printf("%s -d \"", option->argument ? " -r" : "");
			print_escaped(option->help, "\"$");
			puts("\"");
		}
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;
	begin_file(argv[1], "man1/tracelite", "", ".1");
	print_main_page();
	for (const struct command *command = all_commands(); command->name; command++) {
		begin_file(argv[1], "man1/tracelite-", command->name, ".1");
		print_command_page(command);
	}
	begin_file(argv[2], "bash-completion/completions/tracelite", "", "");
	print_bash();
	begin_file(argv[2], "zsh/vendor-completions/_tracelite", "", "");
	print_zsh();
	begin_file(argv[2], "fish/vendor_completions.d/tracelite", "", ".fish");
	print_fish();
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
