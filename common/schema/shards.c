#include "common/schema/shards.h"

GPtrArray *node_other_parents(const Node *node) {
    GPtrArray *names = g_ptr_array_new();
    const NodeConfig *own = node->config;
    if (!node->parent || !node_is_common(own) || node_is_common(node->parent->config))
        return names;
    const NodeConfig *parent = node->parent->config->next_shard;
    for (const NodeConfig *other = own->next_shard; other != own; other = other->next_shard) {
        if (g_strcmp0(other->where.text, own->where.text) == 0)
            g_ptr_array_add(names, parent->table.text);
        parent = parent->next_shard;
    }
    return names;
}
