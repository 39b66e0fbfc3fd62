#include "consumer/read/pages.h"

#include "consumer/read/cursor.h"

enum {
    LARGEST_READ = 1000
};

typedef struct {
    Paging *paging;
    DocumentFunction found;
    HeldFunction hit;
} Counter;

static void count_found(const Fetched *fetched, void *data) {
    const Counter *counter = data;
    counter->paging->count += fetched->document != NULL;
    counter->found(fetched, counter->paging->data);
}

static void count_hit(const GString *document, gint64 version, void *data) {
    const Counter *counter = data;
    counter->paging->count++;
    counter->hit(document, version, counter->paging->data);
}

static bool resume(const Paging *paging, const char *question, char **position, GError **error) {
    *position = paging->after ? cursor_unwrap(question, paging->after, error) : NULL;
    return !paging->after || *position;
}

static guint read_size(const Paging *paging) {
    return (guint)MIN(paging->limit - paging->count, LARGEST_READ);
}

/* Gives the page its cursor if it ends before the documents do. */
static bool goes_on(Paging *paging, const char *question, const char *position) {
    if (position && (read_size(paging) == 0 || (paging->enough && paging->enough(paging->data))))
        paging->next = cursor_wrap(question, position);
    return position && !paging->next;
}

bool find_page(Fetcher *fetcher, const char *condition, Places place, Paging *paging,
               DocumentFunction function, GError **error) {
    const Entity *entity = fetcher->entity;
    g_auto(Listing) listing = {0};
    g_autoptr(Keys) value = NULL;
    g_autofree char *question =
        g_strdup_printf("%s %d %s", entity->name, place == IN_COLD, condition);
    if (!listing_parse(fetcher->db, entity, condition, &listing, &value, error) ||
        !resume(paging, question, &listing.cursor, error))
        return false;
    do {
        g_autoptr(Keys) keys = keys_new(entity->root->link->len);
        if (!fetch_keys(fetcher, place, &listing, read_size(paging), keys, error) ||
            !fetch_documents(fetcher, keys, place, count_found,
                             &(Counter){paging, .found = function}, error))
            return false;
    } while (goes_on(paging, question, listing.cursor));
    return true;
}

bool search_page(Target *target, const char *entity, Query query, Paging *paging,
                 HeldFunction function, GError **error) {
    g_autofree char *order = query.sort ? g_strjoinv("\n", query.sort) : g_strdup("");
    g_autofree char *question =
        g_strdup_printf("%s %d %d %s\n%s", entity, query.hot, query.archived, order, query.text);
    bool ok = resume(paging, question, &query.position, error);
    do
        ok = ok && target->type->search(target, &query, read_size(paging), count_hit,
                                        &(Counter){paging, .hit = function}, error);
    while (ok && goes_on(paging, question, query.position));
    g_free(query.position);
    return ok;
}
