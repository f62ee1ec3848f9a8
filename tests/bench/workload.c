/* A busy program to profile: two threads that recurse along random paths. Usage:
 * workload SECONDS */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noinline))

enum {
	DEPTH = 9
};

static volatile unsigned sink;
static unsigned descend(unsigned path, int depth);

static KEEP unsigned parse(unsigned path, int depth)
{
	return descend(path >> 1, depth - 1) + sink;
}

static KEEP unsigned plan(unsigned path, int depth)
{
	return descend(path >> 1, depth - 1) ^ sink;
}

static KEEP unsigned descend(unsigned path, int depth)
{
	if (depth > 0)
		return (path & 1 ? parse(path, depth) : plan(path, depth)) + 1;
	for (int i = 0; i < 100; i++)
		path = path * 31 + (path >> 7) + sink;
	free(malloc(path % 4096));
	return path;
}

static void *work(void *end)
{
	for (unsigned path = 1; time(NULL) < *(time_t *)end;)
		path = (path * 1664525 + 1013904223) ^
		       (descend(path >> 8, DEPTH - (int)(path >> 29)) & 1);
	return NULL;
}

int main(int argc, char **argv)
{
	time_t end = time(NULL) + (argc > 1 ? strtol(argv[1], NULL, 10) : 1);
	pthread_t other;
	if (pthread_create(&other, NULL, work, &end) != 0)
		return 1;
	work(&end);
	return pthread_join(other, NULL);
}
