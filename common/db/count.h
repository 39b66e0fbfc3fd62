/* Counting rows at a cost that does not grow with their number. `from` is a table, and may go on
 * with a condition that an index answers. */
#ifndef FROSTLINE_COUNT_H
#define FROSTLINE_COUNT_H

#include "common/db/db.h"

/* A count below this is exact, and any other is an estimate. */
enum {
    EXACT_COUNT = 20000
};

bool db_count(Db *db, const char *from, gint64 *count, GError **error);

/* The optimizer's guess, which reads no rows. It is close for a whole table. For a range it may be
 * twice too much, and stops at half of the table. */
bool db_estimate(Db *db, const char *from, gint64 *count, GError **error);

#endif
