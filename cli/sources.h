/* Running a command on the sources that --source picks. */
#ifndef FROSTLINE_CLI_SOURCES_H
#define FROSTLINE_CLI_SOURCES_H

#include "cli/command.h"

/* Reads the config afresh, and returns the Config of each source that the call picks. */
GPtrArray *call_read_configs(const Call *call, GError **error);

/* Loads the config and runs the command: once, or once for each source. */
bool run_on_sources(const Command *command, Call *call, GError **error);

#endif
