#include "common/stamp.h"

enum {
    STAMP_FORMAT = 1
};

json_t *stamp_new(const Db *source, const char *entity) {
    const Url *url = source->url;
    /* A loopback address leads to another server on every machine. */
    bool loopback =
        g_regex_match_simple("^(localhost|127\\..*|::1)$", url->host, G_REGEX_CASELESS, 0);
    g_autofree char *address = g_strdup_printf("%s:%d", url->host, url->port);
    return json_pack("{si so so so so}", "format", STAMP_FORMAT, "entity", json_text(entity),
                     "database", json_text(url->path), "address",
                     json_text(loopback ? NULL : address), "server", json_text(source->identity));
}

static const char *field(const json_t *stamp, const char *name) {
    const char *text = json_string_value(json_object_get(stamp, name));
    return text ? text : "";
}

static bool same(const json_t *a, const json_t *b, const char *name) {
    return field(a, name)[0] && g_str_equal(field(a, name), field(b, name));
}

void stamp_inherit(json_t *own, const json_t *found) {
    if (!field(own, "address")[0] && field(found, "address")[0] && same(own, found, "server"))
        json_object_set_new(own, "address", json_string(field(found, "address")));
}

bool stamp_check(const json_t *own, const json_t *found, const char *store, bool adopt,
                 GError **error) {
    if (json_integer_value(json_object_get(found, "format")) > STAMP_FORMAT)
        return fail(error, ERROR_REFUSED,
                    "%s was set up by a newer Frostline" HINT "upgrade this one", store);
    if (adopt || (same(own, found, "entity") && same(own, found, "database") &&
                  (same(own, found, "address") || same(own, found, "server"))))
        return true;
    return fail(error, ERROR_REFUSED,
                "%s belongs to another source: %s in database `%s` on %s" HINT
                "give this source a store of its own, or, if it is the same database in a new"
                " place, run `frostline setup --adopt`",
                store, field(found, "entity"), field(found, "database"),
                field(found, field(found, "address")[0] ? "address" : "server"));
}
