#include "cli/command.h"

#define LIST_COMMAND(name) &name##_command,

const struct command *const commands[] = { EACH_COMMAND(LIST_COMMAND) NULL };

int status_of_success;
