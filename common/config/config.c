#include "common/config/config.h"

#include "common/config/file.h"
#include "common/config/sources.h"
#include "common/list.h"

static void clear_node(NodeConfig *node) {
    for (guint i = 0; node->relations && i < node->relations->len; i++) {
        clear_node(node->relations->pdata[i]);
        g_free(node->relations->pdata[i]);
    }
    g_clear_pointer(&node->relations, g_ptr_array_unref);
    g_free(node->name);
    g_free(node->table.text);
    g_strfreev(node->by.referring);
    g_strfreev(node->by.referred);
    g_free(node->where.text);
    g_free(node->order_by.text);
    g_strfreev(node->fields.names);
    g_strfreev(node->renamed.referring);
    g_strfreev(node->renamed.referred);
    g_strfreev(node->dropped.names);
    g_clear_pointer(&node->computed, g_ptr_array_unref);
}

static void free_search(SearchConfig *search) {
    g_clear_pointer(&search->nodes, g_ptr_array_unref);
    g_free(search->api_key);
    g_free(search->ca_file.text);
    g_free(search->zone);
    g_free(search->flag_column.text);
    g_free(search->mappings.text);
    g_free(search->settings.text);
    g_free(search->index.text);
    g_free(search);
}

static void free_archive(ArchiveConfig *archive) {
    g_free(archive->when.text);
    url_free(archive->to);
    g_free(archive->row_key.text);
    g_free(archive->ca_file.text);
    g_strfreev(archive->lookup.names);
    g_strfreev(archive->allow_triggers.names);
    g_free(archive);
}

static void free_entity(gpointer data) {
    EntityConfig *entity = data;
    clear_node(&entity->root);
    g_clear_pointer(&entity->search, free_search);
    g_clear_pointer(&entity->archive, free_archive);
    g_free(entity);
}

void config_free(Config *config) {
    if (!config)
        return;
    g_free(config->path);
    g_free(config->name);
    url_free(config->source);
    url_free(config->broker);
    g_free(config->queue);
    g_ptr_array_unref(config->entities);
    g_free(config);
}

static bool read_source(const char *path, const SourceView *view, Config *config, GError **error) {
    config->path = g_strdup(path);
    config->name = g_strdup(view->name);
    config->entities = g_ptr_array_new_with_free_func(free_entity);
    Walk walk = {.path = path,
                 .substitution = {.config_path = path, .source = view->name, .vars = view->vars},
                 .error = error};
    if (!walk_section(&walk, IN_FILE, "the config", view->root.line, &view->root, config))
        return false;
    if (!config->queue)
        config->queue =
            g_strconcat("frostline.", view->name ? view->name : config->source->path, NULL);
    return true;
}

GPtrArray *config_parse_all(const char *path, const char *text, size_t length, GError **error) {
    g_autoptr(YamlDocument) document = config_document_read(path, text, length, error);
    if (!document)
        return NULL;
    Walk walk = {.path = path, .substitution = {.config_path = path}, .error = error};
    g_autoptr(GPtrArray) views = sources_read(&walk, document->root);
    if (!views)
        return NULL;
    g_autoptr(GPtrArray) configs = g_ptr_array_new_with_free_func((GDestroyNotify)config_free);
    FOR_EACH (SourceView, view, views) {
        Config *config = g_new0(Config, 1);
        g_ptr_array_add(configs, config);
        if (!read_source(path, view, config, error))
            return NULL;
    }
    return g_steal_pointer(&configs);
}

static Config *take_first(GPtrArray *all) {
    g_autoptr(GPtrArray) configs = all;
    return configs ? g_ptr_array_steal_index(configs, 0) : NULL;
}

Config *config_parse(const char *path, const char *text, size_t length, GError **error) {
    return take_first(config_parse_all(path, text, length, error));
}

static const char *default_path(GError **error) {
    static const char *const places[] = {"frostline.yaml", "/etc/frostline/frostline.yaml"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (g_file_test(places[i], G_FILE_TEST_EXISTS))
            return places[i];
    fail(error, ERROR_USAGE,
         "there is no config at ./%s or %s" HINT
         "name one with -c FILE, or make one with `frostline init URL TABLE`",
         places[0], places[1]);
    return NULL;
}

GPtrArray *config_load_all(const char *path, GError **error) {
    if (!path && !(path = default_path(error)))
        return NULL;
    g_autoptr(GString) text = config_read_file(path, DOCUMENT_MAX_BYTES, error);
    return text ? config_parse_all(path, text->str, text->len, error) : NULL;
}

Config *config_load(const char *path, GError **error) {
    return take_first(config_load_all(path, error));
}

const EntityConfig *config_entity(const Config *config, const char *name, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < config->entities->len; i++) {
        const EntityConfig *entity = config->entities->pdata[i];
        if (g_str_equal(entity->root.name, name))
            return entity;
        g_string_append_printf(names, "%s%s", i ? ", " : "", entity->root.name);
    }
    fail(error, ERROR_USAGE, "%s has no entity `%s`" HINT "its entities are %s", config->path, name,
         names->str);
    return NULL;
}
