/* The periodic scans: of the root table for cold roots, and of the cold store for trees that are
 * older than `keep`. Each goes a page at a time, by whichever worker gets its row of the state. */
#ifndef FROSTLINE_SCAN_H
#define FROSTLINE_SCAN_H

#include "consumer/archive/mover.h"

bool scan_is_due(const Step *step, ScanKind kind);

/* Takes one page of each scan that is due. */
bool scan_step(const Mover *mover, Step *step, GError **error);

#endif
