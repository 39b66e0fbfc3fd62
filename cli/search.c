#include <stdio.h>

#include "cli/command.h"
#include "common/log.h"
#include "consumer/read/pages.h"

enum {
    USUAL_LIMIT = 20
};

static gboolean hot;
static gboolean archived;
static GStrv sort;
static char *limit_text;
static char *after;

static void print_hit(const GString *document, gint64 version G_GNUC_UNUSED,
                      void *data G_GNUC_UNUSED) {
    puts(document->str);
}

static bool run(Call *call, GError **error) {
    gint64 limit = USUAL_LIMIT;
    g_autoptr(Entity) entity = parse_count("limit", limit_text, G_MAXINT32, &limit, error)
                                   ? call_entity(call, JOB_SYNC, error)
                                   : NULL;
    if (!entity)
        return false;
    Query query = {.text = call->arguments[1], .sort = sort, .hot = hot, .archived = archived};
    g_autoptr(Target) target = target_new(call->db, entity, NULL);
    g_auto(Paging) paging = {.limit = limit, .after = after, .enough = output_has_failed};
    bool ok = search_page(target, entity->name, query, &paging, print_hit, error);
    call_say_next(paging.next);
    if (ok && paging.count == 0 && !after) {
        log_message("no %s was found", entity->name);
        call->status = EXIT_UNFINISHED;
    }
    return ok;
}

const Command search_command = {
    .name = "search",
    .arguments =
        "ENTITY QUERY [--hot|--archived] [--sort FIELD[:desc]]... [--limit N] [--after CURSOR]",
    .summary = "print the documents that match a query",
    .details =
        "QUERY is a query string, such as 'status:open AND refund', or a JSON query. It prints "
        "one\n"
        "document a line, and the cursor of the next page on standard error. The exit status is 3\n"
        "if none is found.",
    .options =
        (const GOptionEntry[]){
            {"hot", 0, 0, G_OPTION_ARG_NONE, &hot, "only those that are not archived", NULL},
            {"archived", 0, 0, G_OPTION_ARG_NONE, &archived, "only those that are", NULL},
            {"sort", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &sort,
             "may be repeated; the best match first by default", "FIELD"},
            {"limit", 0, 0, G_OPTION_ARG_FILENAME, &limit_text, "20 by default", "N"},
            {"after", 0, 0, G_OPTION_ARG_FILENAME, &after, "go on where an earlier call stopped",
             "CURSOR"},
            {0}},
    .fewest = 2,
    .most = 2,
    .run = run,
};
