#include "common/config/range.h"

#include <string.h>

bool is_range(const char *text) {
    return strstr(text, "..");
}

/* Where two names differ, widened to whole numbers. */
typedef struct {
    int before, after; /* bytes that they share */
    char *first, *last;
} Ends;

static void clear_ends(Ends *ends) {
    g_free(ends->first);
    g_free(ends->last);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ends, clear_ends)

static void find_ends(const char *first, const char *last, Ends *ends) {
    int first_length = (int)strlen(first), last_length = (int)strlen(last);
    int before = 0, after = 0;
    while (first[before] && first[before] == last[before])
        before++;
    while (before > 0 && g_ascii_isdigit(first[before - 1]))
        before--;
    while (before + after < MIN(first_length, last_length) &&
           first[first_length - after - 1] == last[last_length - after - 1])
        after++;
    while (after > 0 && g_ascii_isdigit(first[first_length - after]))
        after--;
    *ends = (Ends){before, after, g_strndup(first + before, (gsize)(first_length - before - after)),
                   g_strndup(last + before, (gsize)(last_length - before - after))};
}

/* The first number sets the width, so the last must be written as counting would reach it. */
static bool read_ends(const Ends *ends, guint64 *from, guint64 *to) {
    if (!g_ascii_string_to_unsigned(ends->first, 10, 0, G_MAXINT64, from, NULL) ||
        !g_ascii_string_to_unsigned(ends->last, 10, *from, G_MAXINT64, to, NULL))
        return false;
    g_autofree char *last = g_strdup_printf("%0*" G_GUINT64_FORMAT, (int)strlen(ends->first), *to);
    return g_str_equal(last, ends->last);
}

GStrv range_expand(const char *text, guint most, GError **error) {
    GStrv names = g_strsplit(text, "..", 2);
    if (!is_range(text))
        return names;
    g_auto(GStrv) halves = names;
    const char *first = g_strstrip(halves[0]);
    g_auto(Ends) ends;
    find_ends(first, g_strstrip(halves[1]), &ends);
    guint64 from, to;
    if (!read_ends(&ends, &from, &to)) {
        fail(error, ERROR_USAGE,
             "the ends of a range must differ in one number, the lower first" HINT
             "write both names in full, such as ticket_00..ticket_15");
        return NULL;
    }
    if (to - from >= most) {
        fail(error, ERROR_USAGE, "a range may hold at most %u names", most);
        return NULL;
    }
    names = g_new0(char *, to - from + 2);
    for (guint64 number = from; number <= to; number++)
        names[number - from] =
            g_strdup_printf("%.*s%0*" G_GUINT64_FORMAT "%s", ends.before, first,
                            (int)strlen(ends.first), number, strchr(first, '\0') - ends.after);
    return names;
}
