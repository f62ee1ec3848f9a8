/* Runs a fuzz target on each file that is named, for builds without libFuzzer. */
#include <stdlib.h>

#include "base/source.h"
#include "tests/fuzz/targets.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		struct tl_source source;
		unsigned char *bytes;
		size_t size;
		if (tl_source_open(argv[i], &source) ||
		    tl_source_load(&source, 0, source.size, &bytes, &size))
			abort();
		LLVMFuzzerTestOneInput(bytes, size);
		free(bytes);
		tl_source_close(&source);
	}
	return 0;
}
