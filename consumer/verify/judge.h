/* Compares documents with their rows. */
#ifndef FROSTLINE_JUDGE_H
#define FROSTLINE_JUDGE_H

#include "consumer/read/fetch.h"
#include "consumer/sync/target.h"
#include "consumer/verify/verify.h"

typedef struct {
    Fault fault;
    char *detail;
    char *evidence; /* a digest of the document, its version and the rows */
} Verdict;

enum {
    JUDGE_FIRST_SIZE = 16
};

typedef struct {
    Fetcher fetcher;
    Target *target;
    bool hot_only;
    guint size; /* of the next request, which follows the documents' size */
} Judge;

/* One Verdict for each key, or NULL on error. Each document is read before its rows. So if a
 * difference is only a change on its way, that change is flagged, and will alter the evidence. */
GArray *judge_keys(Judge *judge, const Keys *keys, GError **error);

/* The keys with any fault, or NULL on error. */
Keys *judge_doubtful(Judge *judge, const Keys *keys, GError **error);

#endif
