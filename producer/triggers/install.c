#include "producer/triggers/install.h"

#include <string.h>

#include "common/db/grants.h"
#include "common/flags/live.h"
#include "common/schema/trigger.h"
#include "producer/triggers/definer.h"
#include "producer/triggers/remade.h"
#include "producer/triggers/standing.h"

bool triggers_need_super(Db *db, bool *needed, GError **error) {
    gint64 answer = 0;
    bool ok =
        db_number(db, &answer, error, "SELECT @@log_bin AND NOT @@log_bin_trust_function_creators");
    *needed = answer != 0;
    return ok;
}

static GPtrArray *missing_triggers(Db *db, const Plan *plan, GError **error) {
    g_auto(Standing) standing = {0};
    return standing_find(db, plan, &standing, error) ? g_steal_pointer(&standing.missing) : NULL;
}

static GPtrArray *procedures(Db *db, GError **error) {
    return db_select(db, error,
                     "SELECT SUBSTRING(ROUTINE_NAME, 16) FROM information_schema.ROUTINES"
                     " WHERE ROUTINE_SCHEMA = DATABASE() AND ROUTINE_TYPE = 'PROCEDURE'"
                     " AND LEFT(ROUTINE_NAME, 15) = 'frostline_flag_'");
}

static bool has_procedure(Db *db, const Plan *plan, bool *found, GError **error) {
    g_autoptr(GPtrArray) rows = procedures(db, error);
    *found = false;
    for (guint i = 0; rows && i < rows->len; i++)
        *found = *found || g_str_equal(((Value *)rows->pdata[i])->data, plan->entity->name);
    return rows != NULL;
}

bool triggers_check_rights(Db *db, const Plan *plan, GError **error) {
    g_autoptr(GPtrArray) grants = grants_load(db, error);
    if (!grants)
        return false;
    /* A trigger whose definer cannot do what it says fails the application's writes. */
    FOR_EACH (char, schema, plan->schemas)
        if (!grants_require(db, grants, DEFINER_PRIVILEGES, schema, NULL, error))
            return false;
    g_autoptr(GPtrArray) missing = missing_triggers(db, plan, error);
    if (!missing || missing->len == 0)
        return missing != NULL;
    g_autofree char *flags = g_strdup_printf(LIVE_TABLE, plan->entity->name);
    bool needs_super = false;
    if (!grants_require(db, grants, "CREATE ROUTINE", plan->schema, NULL, error) ||
        !grants_require(db, grants, "INSERT", plan->schema, flags, error) ||
        !triggers_need_super(db, &needs_super, error))
        return false;
    return !needs_super || grants_allow(grants, "SUPER", NULL, NULL) ||
           fail(error, ERROR_REFUSED,
                "%s: with the binlog on, making triggers takes the SUPER privilege" HINT
                "grant it for `setup`, or set log_bin_trust_function_creators = 1",
                db->url->display);
}

bool triggers_check_ready(Db *db, const Plan *plan, gint64 *made_at, GError **error) {
    g_auto(Standing) standing = {0};
    bool found = false;
    if (!standing_find(db, plan, &standing, error) || !has_procedure(db, plan, &found, error))
        return false;
    *made_at = standing.made_at;
    if (standing.lost_account)
        return fail(error, ERROR_REFUSED,
                    "the triggers run as %s, which does not exist, so they fail every write" HINT
                    "run `frostline setup` as an administrator",
                    standing.lost_account);
    if (standing.missing->len > 0) {
        const Trigger *trigger = standing.missing->pdata[0];
        g_autoptr(GPtrArray) grants = grants_load(db, error);
        return grants &&
               grants_require(db, grants, "TRIGGER", trigger->schema, trigger->table, error) &&
               fail(error, ERROR_REFUSED,
                    "the %s trigger on `%s` is missing or outdated, so changes may go unseen" HINT
                    "run `frostline setup`, which mends it and backfills",
                    trigger->event, trigger->table);
    }
    return found || fail(error, ERROR_REFUSED,
                         "the procedure %s is missing, or the account may not EXECUTE it" HINT
                         "run `frostline setup`",
                         plan->procedure);
}

/* Ours are known by their name and by the procedure that they call, in whatever database they
 * stand. Returns the entity's name, or NULL for someone else's trigger. */
static char *owner_of(const Db *db, const Value *row) {
    g_autofree char *schema = sql_name(db->url->path);
    g_autofree char *call = g_strdup_printf("CALL %s.`frostline_flag_", schema);
    const char *at = trigger_is_ours(row) ? strstr(row[TRIGGER_BODY].data, call) : NULL;
    if (!at)
        return NULL;
    at += strlen(call);
    return g_strndup(at, strcspn(at, "`"));
}

static bool drop(Script *script, Db *db, const Value *row, GError **error) {
    g_autofree char *name = sql_qualified(row[TRIGGER_SCHEMA].data, row[TRIGGER_NAME].data);
    return script_run(script, db, error, "DROP TRIGGER IF EXISTS %s", name);
}

static bool create_procedure(Script *script, Db *db, const Plan *plan, const char *definer,
                             GError **error) {
    return script_run(
        script, db, error,
        "CREATE DEFINER = %s PROCEDURE %s(p_relation INT UNSIGNED, p_key " LIVE_KEY_TYPE ")\n"
        "MODIFIES SQL DATA SQL SECURITY INVOKER\n"
        "IF p_key IS NOT NULL THEN\n"
        "  INSERT INTO " LIVE_TABLE " (relation, row_key) VALUES (p_relation, p_key);\n"
        "END IF",
        definer, plan->procedure, plan->entity->name);
}

static bool create_trigger(Script *script, Db *db, const Trigger *trigger, const char *definer,
                           GError **error) {
    g_autofree char *name = sql_qualified(trigger->schema, trigger->name);
    g_autofree char *table = sql_qualified(trigger->schema, trigger->table);
    return script_run(script, db, error, "CREATE DEFINER = %s TRIGGER %s %s ON %s FOR EACH ROW\n%s",
                      definer, name, trigger->event, table, trigger->body->str);
}

static bool create_missing(Script *script, Db *db, const Plan *plan, bool lost_flags,
                           const GPtrArray *present, GError **error) {
    bool has = false;
    if (!has_procedure(db, plan, &has, error))
        return false;
    /* An open transaction may hold a write that got no flag, which a backfill would not see. Making
     * every trigger anew waits for it. */
    g_autoptr(GPtrArray) missing =
        has && !lost_flags ? missing_triggers(db, plan, error) : g_ptr_array_ref(plan->triggers);
    if (!missing || missing->len == 0)
        return missing != NULL;
    script_note(script, "%s: creating %u triggers", plan->entity->name, missing->len);
    g_autofree char *definer = definer_create(script, db, error);
    bool ok = definer && state_set_shape(script, db, plan->entity->name, NULL, error) &&
              (has || create_procedure(script, db, plan, definer, error)) &&
              definer_grant(script, db, plan, definer, error);
    /* A table that was swapped by RENAME has taken its triggers, and their names, with it. */
    FOR_EACH (Value, row, present)
        ok = ok && (!trigger_named(missing, row) || drop(script, db, row, error));
    FOR_EACH (Trigger, trigger, missing)
        ok = ok && create_trigger(script, db, trigger, definer, error);
    return ok;
}

bool triggers_setup(Script *script, Db *db, const Plan *plan, bool lost_flags, GError **error) {
    g_autoptr(GPtrArray) present = triggers_load(db, NULL, NULL, error);
    script->lenient = true;
    bool ok = present && create_missing(script, db, plan, lost_flags, present, error);
    script->lenient = false;
    for (guint i = 0; ok && i < present->len; i++) {
        const Value *row = present->pdata[i];
        g_autofree char *owner = owner_of(db, row);
        if (g_strcmp0(owner, plan->entity->name) == 0 && !trigger_named(plan->triggers, row))
            ok = drop(script, db, row, error);
    }
    g_auto(Standing) standing = {0};
    return ok && (script->print ||
                  (standing_find(db, plan, &standing, error) &&
                   remade_record(script, db, plan->entity->name, standing.made_at, error)));
}

bool triggers_remove(Script *script, Db *db, const char *const *kept, GError **error) {
    g_autoptr(GPtrArray) present = triggers_load(db, NULL, NULL, error);
    g_autoptr(GPtrArray) entities = present ? procedures(db, error) : NULL;
    if (!entities)
        return false;
    bool ok = true;
    FOR_EACH (Value, row, present) {
        g_autofree char *owner = owner_of(db, row);
        if (ok && owner && !g_strv_contains(kept, owner))
            ok = drop(script, db, row, error);
    }
    FOR_EACH (Value, entity, entities) {
        g_autofree char *name = g_strdup_printf(FLAG_PROCEDURE, entity->data);
        g_autofree char *quoted = sql_name(name);
        if (ok && !g_strv_contains(kept, entity->data))
            ok = script_run(script, db, error, "DROP PROCEDURE IF EXISTS %s", quoted);
    }
    return ok && (kept[0] || definer_drop(script, db, error));
}
