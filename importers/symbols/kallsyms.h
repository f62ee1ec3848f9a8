/* The symbols of the kernel that runs on this machine. */
#pragma once

#include "importers/symbols/binary.h"
#include "importers/symbols/symtab.h"

struct tl_kallsyms;

/* `root` holds proc/ and sys/: "" outside tests. It is borrowed. */
struct tl_error *tl_kallsyms_create(const char *root, struct tl_kallsyms **result);
/* The kernel needs a tenth of a second to list its symbols. If `kernel` is it, this starts early.
 */
void tl_kallsyms_prefetch(struct tl_kallsyms *kallsyms, const struct tl_binary *kernel);
/* Sets the binary's table and status, if it is the running kernel or one of its loaded modules. */
struct tl_error *tl_kallsyms_load(struct tl_kallsyms *kallsyms, struct tl_binary *binary);
void tl_kallsyms_destroy(struct tl_kallsyms *kallsyms);
