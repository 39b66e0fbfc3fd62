/* What one shard of an entity must know of the others. */
#ifndef FROSTLINE_SCHEMA_SHARDS_H
#define FROSTLINE_SCHEMA_SHARDS_H

#include "common/schema/entity.h"

/* The next in the ring of an entity's shards. */
static inline const EntityConfig *shard_after(const EntityConfig *shard) {
    return (const EntityConfig *)shard->root.next_shard;
}

/* Where all shards take the same rows of one table, the names of the tables that the node's parent
 * has in the other shards, since a row may belong to any of them. Else it is empty. */
GPtrArray *node_other_parents(const Node *node);

#endif
