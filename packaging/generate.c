/*
 * Writes the man pages and shell completions from the tables of commands and options.
 *
 * Usage: generate MAN_FOLDER DATA_FOLDER, both relative to the prefix that meson installs to.
 */
#include <stdio.h>
#include <sys/stat.h>

#include "cli/command.h"
#include "cli/option_table.h"

#define EACH_OPTION(option, command)                                                               \
	for (const struct option *option = NULL;                                                   \
	     (option = next_option((command)->option_sets, option));)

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
	printf(".TH TRACELITE-%s 1 \"\" \"tracelite " TL_VERSION
	       "\"\n.SH NAME\ntracelite-%s \\- %s\n",
	       command->name, command->name, command->summary);
	printf(".SH SYNOPSIS\n.B tracelite %s\n[options]\n", command->name);
	print_roff("", command->operands);
	print_roff(".SH DESCRIPTION\n", command->description);
	puts(".SH OPTIONS");
	EACH_OPTION(option, command)
	{
		char usage[96];
		snprintf(usage, sizeof usage, "%s%s%s %s", option->letter ? option->letter : "",
			 option->letter ? ", " : "", option->name,
			 option->argument ? option->argument : "");
		print_roff(".TP\n.B ", usage);
		print_roff("", option->help);
	}
	print_roff(".SH EXAMPLES\n.nf\n", command->examples);
	puts(".fi\n.SH SEE ALSO\n.BR tracelite (1)");
}

static void print_main_page(void)
{
	puts(".TH TRACELITE 1 \"\" \"tracelite " TL_VERSION
	     "\"\n.SH NAME\ntracelite \\- " ABOUT_TRACELITE
	     "\n.SH SYNOPSIS\n.B tracelite\nCOMMAND INPUT [options]");
	print_roff(".SH DESCRIPTION\n", ABOUT_INPUT);
	puts(".SH COMMANDS");
	for (size_t i = 0; commands[i]; i++)
		printf(".TP\n.BR tracelite-%s (1)\n%s\n", commands[i]->name, commands[i]->summary);
	puts(".SH EXIT STATUS\n.TP\n0\nanswered, perhaps from a damaged input\n.TP\n1\ncould not "
	     "answer\n.TP\n2\nwrong usage\n.TP\n3\n"
	     "found what it was asked to fail on, damage, or inputs of a batch that failed\n"
	     ".SH ENVIRONMENT\n.TP\n.B TMPDIR\nwhere temporary data goes; else /var/tmp\n.TP\n.BR "
	     "NO_COLOR \", \" COLUMNS\nhow text is shown");
}

static void print_bash(void)
{
	fputs("_tracelite() {\n\tlocal word=${COMP_WORDS[COMP_CWORD]} words=\n\tif ((COMP_CWORD == "
	      "1)); then\n\t\twords='",
	      stdout);
	for (size_t i = 0; commands[i]; i++)
		printf("%s ", commands[i]->name);
	puts("'\n\telse\n\t\tcase ${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]}:$word in");
	for (size_t i = 0; commands[i]; i++) {
		EACH_OPTION(option, commands[i])
		if (option->choices)
			printf("\t\t%s:%s:*) words='%s' ;;\n", commands[i]->name, option->name,
			       option->choices);
		printf("\t\t%s:*:-*) words='", commands[i]->name);
		EACH_OPTION(option, commands[i])
		printf("%s ", option->name);
		puts("' ;;");
	}
	puts("\t\tesac\n\tfi\n\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- "
	     "\"$word\")\n}\ncomplete -o default -F _tracelite tracelite");
}

static void print_zsh(void)
{
	static const char special[] = "\"$`[]:";
	puts("#compdef tracelite\nif ((CURRENT == 2)); then\n\tlocal -a known=(");
	for (size_t i = 0; commands[i]; i++)
		printf("\t\t\"%s:%s\"\n", commands[i]->name, commands[i]->summary);
	puts("\t)\n\t_describe command known\n\treturn\nfi\nshift words\n((CURRENT--))\ncase "
	     "$words[1] in");
	for (size_t i = 0; commands[i]; i++) {
		printf("%s) _arguments \\\n", commands[i]->name);
		EACH_OPTION(option, commands[i])
		{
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
	for (size_t i = 0; commands[i]; i++) {
		printf("complete -c tracelite -n __fish_use_subcommand -f -a %s -d \"%s\"\n",
		       commands[i]->name, commands[i]->summary);
		EACH_OPTION(option, commands[i])
		{
			printf("complete -c tracelite -n '__fish_seen_subcommand_from %s' -l %s",
			       commands[i]->name, option->name + strlen("--"));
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
	for (size_t i = 0; commands[i]; i++) {
		begin_file(argv[1], "man1/tracelite-", commands[i]->name, ".1");
		print_command_page(commands[i]);
	}
	begin_file(argv[2], "bash-completion/completions/tracelite", "", "");
	print_bash();
	begin_file(argv[2], "zsh/vendor-completions/_tracelite", "", "");
	print_zsh();
	begin_file(argv[2], "fish/vendor_completions.d/tracelite", "", ".fish");
	print_fish();
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
