#include "common/db/count.h"

bool db_estimate(Db *db, const char *from, gint64 *count, GError **error) {
    g_autoptr(GPtrArray) plan =
        db_select(db, error, "EXPLAIN FORMAT = TRADITIONAL SELECT 1 FROM %s", from);
    guint rows = db->mariadb ? 8 : 9; /* MySQL has a column for partitions before it */
    *count = plan ? value_number(((Value *)plan->pdata[0])[rows]) : 0;
    return plan != NULL;
}

bool db_count(Db *db, const char *from, gint64 *count, GError **error) {
    if (!db_number(db, count, error, "SELECT COUNT(*) FROM (SELECT 1 FROM %s LIMIT %d) counted",
                   from, EXACT_COUNT))
        return false;
    if (*count < EXACT_COUNT)
        return true;
    bool ok = db_estimate(db, from, count, error);
    *count = MAX(*count, EXACT_COUNT);
    return ok;
}
