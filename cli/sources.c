#include "cli/sources.h"

#include <stdio.h>

#include "common/log.h"

static bool refuse_pick(const GPtrArray *configs, const char *pick, GError **error) {
    const Config *first = configs->pdata[0];
    if (!first->name)
        return fail(error, ERROR_USAGE, "%s has no `sources`" HINT "leave --source out",
                    first->path);
    g_autofree const char **names = g_new0(const char *, configs->len + 1);
    for (guint i = 0; i < configs->len; i++)
        names[i] = ((const Config *)configs->pdata[i])->name;
    const char *nearest = nearest_word(pick, names);
    return fail(error, ERROR_USAGE, "%s has no source `%s`" HINT "%s `%s`", first->path, pick,
                nearest ? "the nearest is" : "the first is", nearest ? nearest : first->name);
}

static gboolean is_picked(const void *data, const void *pick) {
    const Config *config = data;
    return config->name && g_pattern_match_simple(pick, config->name);
}

static bool is_picked_by_any(const Config *config, char **picks) {
    for (; *picks; picks++)
        if (is_picked(config, *picks))
            return true;
    return false;
}

GPtrArray *call_read_configs(const Call *call, GError **error) {
    g_autoptr(GPtrArray) configs = config_load_all(call->config_path, error);
    if (!configs || !call->picks)
        return g_steal_pointer(&configs);
    for (char **pick = call->picks; *pick; pick++) {
        if (!g_ptr_array_find_with_equal_func(configs, *pick, is_picked, NULL)) {
            refuse_pick(configs, *pick, error);
            return NULL;
        }
    }
    for (guint i = configs->len; i-- > 0;)
        if (!is_picked_by_any(configs->pdata[i], call->picks))
            g_ptr_array_remove_index(configs, i);
    return g_steal_pointer(&configs);
}

static bool run_on(const Command *command, Call *call, const Config *config, GError **error) {
    g_autoptr(Db) db = db_new(config->source, DB_READER, config->lease);
    db->patient = true;
    call->config = config;
    call->db = db;
    bool ok = command->run(call, error);
    call->config = NULL;
    call->db = NULL;
    return ok;
}

static void run_on_each(const Command *command, Call *call) {
    FOR_EACH (Config, config, call->configs) {
        g_autoptr(GError) error = NULL;
        Call one = *call;
        one.status = EXIT_DONE;
        if (!run_on(command, &one, config, &error)) {
            log_message("%s: %s", config->name, error->message);
            one.status = error_is(error, ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILED;
        }
        call->status = worse_status(call->status, one.status);
    }
}

bool run_on_sources(const Command *command, Call *call, GError **error) {
    g_autoptr(GPtrArray) configs = call_read_configs(call, error);
    if (!configs)
        return false;
    call->configs = configs;
    bool ok = true;
    if (command->all_sources || configs->len == 1)
        ok = run_on(command, call, configs->pdata[0], error);
    else
        run_on_each(command, call);
    call->configs = NULL;
    return ok;
}
