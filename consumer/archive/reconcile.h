/* Trees that are both hot and archived, as they are once the source was restored from a backup.
 * Nothing here touches a hot row, or gives up a copy that holds anything which hot does not. */
#ifndef FROSTLINE_RECONCILE_H
#define FROSTLINE_RECONCILE_H

#include "consumer/archive/seize.h"

typedef struct {
    /* Gets each tree whose copy is kept. `trouble` is set if the two could not be compared. */
    void (*report)(const Value *key, const GError *trouble, void *data);
    void *data;
    guint64 settled, kept;
} Reconciliation;

/* A copy whose every row is in the hot tree becomes provisional, so that workers replace or remove
 * it. Any other stops being so: the backup may have brought back the flag of its finished move. */
bool reconcile_all(const Mover *mover, Reconciliation *result, GError **error);

#endif
