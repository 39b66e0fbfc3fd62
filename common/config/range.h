/* Numbered names, written as the first and the last: ticket_00..ticket_15. */
#ifndef FROSTLINE_CONFIG_RANGE_H
#define FROSTLINE_CONFIG_RANGE_H

#include "common/error.h"

bool is_range(const char *text);

/* The names of a range, of which there may be `most`, or else `text` alone. NULL on error. */
GStrv range_expand(const char *text, guint most, GError **error);

#endif
