#include "consumer/verify/orphans.h"

#include "common/rows/lookup.h"
#include "common/rows/walk.h"
#include "common/schema/shards.h"

enum {
    WALK_PAGE = 20000,
    MOST_SUSPECTS = 20000,
};

/* An application may delete a parent and its children in separate transactions. */
#define GRACE G_TIME_SPAN_SECOND

static GString *orphan_sql(const Node *node) {
    const char *table = node->table->quoted;
    GString *sql = g_string_new(NULL);
    g_autoptr(GString) match = g_string_new(NULL);
    for (guint i = 0; i < node->link->len; i++) {
        const Column *own = node->link->pdata[i];
        const Column *other = node->parent_link->pdata[i];
        g_autofree char *operand = column_exact_sql(own, table);
        g_autofree char *bytes = other->whole_number
                                     ? g_strdup(operand)
                                     : g_strdup_printf("CAST(%s AS BINARY)", operand);
        g_string_append_printf(separate(sql, " AND "), "%s.%s IS NOT NULL", table, own->quoted);
        g_string_append_printf(separate(match, " AND "), "frostline_parent.%s = ", other->quoted);
        column_append_comparable(match, other, own, bytes);
    }
    sql_and(sql, node->where);
    g_autoptr(GPtrArray) parents = node_other_parents(node);
    g_ptr_array_add(parents, node->parent->table->name);
    FOR_EACH (char, parent, parents) {
        g_autofree char *quoted = sql_name(parent);
        g_string_append_printf(sql,
                               " AND (SELECT 1 FROM %s frostline_parent WHERE %s LIMIT 1) IS NULL",
                               quoted, match->str);
    }
    return sql;
}

static bool confirm(Db *db, const Entity *entity, const Node *node, const char *test,
                    const Keys *links, Verification *verification, GError **error) {
    if (links->count == 0)
        return true;
    g_usleep(GRACE);
    g_autofree bool *still = g_new0(bool, links->count);
    if (!lookup_exists(db, &(Lookup){node->table, node->link, NULL, test}, links, still, error))
        return false;
    g_autofree char *columns = columns_names(node->link);
    for (guint i = 0; i < links->count; i++) {
        if (!still[i])
            continue;
        g_autofree char *key = key_describe(keys_at(links, i), links->width);
        g_autofree char *detail =
            g_strdup_printf("%s has rows with this %s, and %s has no such row", node->table->quoted,
                            columns, node->parent->table->quoted);
        verification->faults[FAULT_ORPHAN]++;
        verification->report(entity, FAULT_ORPHAN, key, detail, verification->data);
    }
    return true;
}

static bool check_node(Db *db, Db *scanned, Brakes *brakes, const Entity *entity, const Node *node,
                       Verification *verification, GError **error) {
    g_autoptr(GString) test = orphan_sql(node);
    g_auto(Walk) walk = {.table = node->table, .output = node->link, .test = test->str};
    do {
        g_autoptr(Keys) links = keys_new_set(node->link->len);
        do {
            if (!brakes_wait(brakes, db, 0, error) ||
                !walk_page(scanned, &walk, WALK_PAGE, links, error))
                return false;
        } while (walk.cursor && links->count < MOST_SUSPECTS);
        if (!confirm(db, entity, node, test->str, links, verification, error))
            return false;
    } while (walk.cursor);
    return true;
}

/* Rows that all the shards have in common are checked once, by the last of them. */
static bool is_left_to_another(const Entity *entity, const Node *node) {
    const NodeConfig *own = node->config;
    return node_is_common(own) && g_strcmp0(own->where.text, own->next_shard->where.text) == 0 &&
           g_ascii_strtoull(entity->config->shard, NULL, 10) <
               g_ascii_strtoull(shard_after(entity->config)->shard, NULL, 10);
}

bool find_orphans(Db *db, Db *scanned, Brakes *brakes, const Entity *entity,
                  Verification *verification, GError **error) {
    FOR_EACH (Node, node, entity->nodes) {
        bool owned =
            node->parent && node->fate == FATE_MOVE && node->config->kind != RELATION_BELONGS_TO;
        if (owned && !is_left_to_another(entity, node) &&
            !check_node(db, scanned, brakes, entity, node, verification, error))
            return false;
    }
    return true;
}
