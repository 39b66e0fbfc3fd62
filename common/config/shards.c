#include "common/config/shards.h"

bool shards_find(Walk *walk, const YamlValue *map, Range *range) {
    const YamlValue *table = yaml_find(map, "table");
    if (!table || table->shape != SHAPE_TEXT)
        return true;
    Given given = {setting_named(IN_ENTITY, "table"), table, table->line};
    g_autofree char *text = walk_text(walk, &given, false);
    return text && (!is_range(text) || range_parse(text, MOST_SHARDS, range, walk->error) ||
                    walk_locate(walk, &given));
}

bool shards_pick_table(Walk *walk, NodeConfig *node) {
    Located *table = &node->table;
    if (!is_range(table->text))
        return true;
    g_auto(Range) range = {0};
    if (!range_parse(table->text, MOST_SHARDS, &range, walk->error))
        return fail_within(walk->error, "%s:%d: `table`", walk->path, table->line);
    if (range.count != walk->shard_count)
        return WALK_FAIL(walk, table->line,
                         "`%s` has a range of %u tables, and its entity has %u" HINT
                         "a relation has one table, or one for each table in its entity's range",
                         node->name, range.count, MAX(walk->shard_count, 1));
    g_free(table->text);
    table->text = range_name(&range, walk->shard_place);
    return true;
}

static void link_nodes(NodeConfig *node, const NodeConfig *next) {
    node->next_shard = next;
    for (guint i = 0; i < node->relations->len; i++)
        link_nodes(node->relations->pdata[i], next->relations->pdata[i]);
}

void shards_link(const GPtrArray *entities, guint first) {
    for (guint i = first; i < entities->len; i++)
        link_nodes(entities->pdata[i], entities->pdata[i + 1 < entities->len ? i + 1 : first]);
}

bool node_is_common(const NodeConfig *node) {
    const NodeConfig *next = node->next_shard;
    return next && next != node && g_str_equal(node->table.text, next->table.text);
}
