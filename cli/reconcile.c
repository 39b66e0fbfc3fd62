#include "consumer/archive/reconcile.h"

#include <stdio.h>

#include "cli/shards.h"
#include "cli/sources.h"
#include "common/log.h"

static void print_kept(const Value *key, const GError *trouble, void *data) {
    const Entity *entity = data;
    g_autofree char *name = key_describe(key, entity->root->link->len);
    g_autofree char *printable = log_printable(name);
    log_progress("");
    if (trouble)
        log_message("cannot compare %s %s with its copy: %s", entity->name, name, trouble->message);
    else if (entity->config->shard)
        printf("%s %s\n", entity->name, printable);
    else
        puts(printable);
}

static bool reconcile(Call *call, const Entity *entity, const Keys *none G_GNUC_UNUSED,
                      void *data G_GNUC_UNUSED, GError **error) {
    g_auto(Source) source = source_new(call->config);
    g_autoptr(Mover) mover = mover_open(&source, entity, error);
    Reconciliation result = {.report = print_kept, .data = (void *)entity};
    if (!mover || !reconcile_all(mover, &result, error))
        return false;
    fflush(stdout);
    log_message("%s: %" G_GUINT64_FORMAT " settled, %" G_GUINT64_FORMAT " left in both stores%s",
                entity->name, result.settled, result.kept,
                result.kept ? HINT "of each, `erase` the copy or delete the hot rows" : "");
    if (result.kept)
        call->status = EXIT_UNFINISHED;
    call_signal(call);
    return true;
}

static bool run(Call *call, GError **error) {
    g_autoptr(GPtrArray) shards = call_shards(call, JOB_ARCHIVE, error);
    return shards && call_each_shard(call, shards, reconcile, NULL, error);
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
    .needs_one_source = always,
    .run = run,
};
