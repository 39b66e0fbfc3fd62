#include "consumer/archive/reconcile.h"

#include <stdio.h>

#include "cli/command.h"
#include "common/log.h"

static void print_kept(const Value *key, const GError *trouble, void *data) {
    const Entity *entity = data;
    g_autofree char *name = key_describe(key, entity->root->link->len);
    g_autofree char *printable = log_printable(name);
    log_progress("");
    if (trouble)
        log_message("cannot compare %s %s with its copy: %s", entity->name, name, trouble->message);
    else
        puts(printable);
}

static bool run(Call *call, GError **error) {
    g_autoptr(Entity) entity = call_entity(call, JOB_ARCHIVE, error);
    g_auto(Source) source = source_new(call->config);
    g_autoptr(Mover) mover = entity ? mover_open(&source, entity, error) : NULL;
    Reconciliation result = {.report = print_kept, .data = entity};
    if (!mover || !reconcile_all(mover, &result, error))
        return false;
    fflush(stdout);
    log_message("%s: %" G_GUINT64_FORMAT " settled, %" G_GUINT64_FORMAT " left in both stores%s",
                entity->name, result.settled, result.kept,
                result.kept ? HINT "of each, `erase` the copy or delete the hot rows" : "");
    call->status = result.kept ? EXIT_UNFINISHED : EXIT_DONE;
    call_signal(call);
    return true;
}

const Command reconcile_command = {
    .name = "reconcile",
    .arguments = "ENTITY",
    .summary = "settle trees that are both hot and archived",
    .details =
        "For a source that was restored from a backup. Where the hot tree has every row of its\n"
        "copy, unchanged, the copy is given up, and the tree can be archived again. The keys of\n"
        "the others are printed, both versions stay, and the exit status is 3. Run it before\n"
        "archiving goes on. It is safe to stop and to run again.",
    .fewest = 1,
    .most = 1,
    .run = run,
};
