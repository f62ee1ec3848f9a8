/*
 * Prints each sample's thread and call stack, and saves a store if a second name is given.
 *
 *   cc example.c $(pkg-config --cflags --libs tracelite) -o example && ./example perf.data
 */
#include <stdio.h>
#include <tracelite.h>

static void print_samples(tracelite *input)
{
	for (const struct tracelite_sample *sample; (sample = tracelite_next_sample(input));) {
		printf("%.6f %d", (double)sample->time / 1e9, (int)sample->tid);
		for (const struct tracelite_frame *frame; (frame = tracelite_next_frame(input));)
			printf(" < %s", frame->function ? frame->function : frame->module);
		putchar('\n');
		if (tracelite_error(input))
			return;
	}
}

int main(int argc, char **argv)
{
	if (argc < 2 || argc > 3) {
		fputs("usage: example INPUT [STORE]\n", stderr);
		return 2;
	}
	tracelite *input = tracelite_new();
	if (!input)
		return 1;
	if ((argc == 3 ? tracelite_import(input, argv[1], argv[2])
		       : tracelite_open(input, argv[1])) == 0)
		print_samples(input);
	int failed = tracelite_error(input) != NULL;
	if (failed || !tracelite_is_complete(input))
		fprintf(stderr, "%s\n", failed ? tracelite_error(input) : "the input is damaged");
	tracelite_free(input);
	return failed;
}
