#include "common/config/substitute.h"

#include <string.h>

#include "common/config/file.h"

#define SYNTAX_HINT HINT "write ${NAME}, ${file:PATH} or ${source.name}, or $${ for a literal ${"

static char *from_file(const Substitution *state, const char *name, GError **error) {
    g_autofree char *folder = g_path_get_dirname(state->config_path);
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    g_autoptr(GString) content = config_read_file(path, SUBSTITUTE_MAX_FILE, error);
    if (!content)
        return NULL;
    if (content->len > SUBSTITUTE_MAX_FILE || strlen(content->str) != content->len) {
        fail(error, ERROR_USAGE, "%s is not UTF-8 text of at most %d KB", path,
             SUBSTITUTE_MAX_FILE / 1024);
        return NULL;
    }
    if (g_str_has_suffix(content->str, "\n"))
        g_string_truncate(content, content->len - (g_str_has_suffix(content->str, "\r\n") ? 2 : 1));
    const char *mark = "\xEF\xBB\xBF";
    return g_strdup(content->str + (g_str_has_prefix(content->str, mark) ? strlen(mark) : 0));
}

/* A source's variable may hold ${NAME} and ${file:PATH}, as it may be a password or a whole URL. */
static char *from_source(const Substitution *state, const char *key, GError **error) {
    const YamlValue *value = yaml_find(state->vars, key);
    if (state->source && g_str_equal(key, "name"))
        return g_strdup(state->source);
    if (value) {
        Substitution inner = {.config_path = state->config_path, .source = state->source};
        return substitute(&inner, value->text, strstr(value->text, "://"), error);
    }
    if (state->source)
        fail(error, ERROR_USAGE,
             "source `%s` has no ${source.%s}" HINT
             "give it `vars: {%s: VALUE}`; of ${source.KEY}, `vars` may use only ${source.name}",
             state->source, key, key);
    else
        fail(error, ERROR_USAGE, "${source.%s} needs `sources`", key);
    return NULL;
}

static char *from_shard(const Substitution *state, GError **error) {
    if (!state->shard)
        fail(error, ERROR_USAGE,
             "${shard.number} needs an entity whose `table` is a range" HINT
             "write one as `table: ticket_00..ticket_15`");
    return g_strdup(state->shard);
}

static bool is_word(const char *text) {
    return *text && !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")];
}

static char *look_up(const Substitution *state, const char *name, GError **error) {
    if (g_str_equal(name, "shard.number"))
        return from_shard(state, error);
    if (g_str_has_prefix(name, "source.") && is_word(name + strlen("source.")))
        return from_source(state, name + strlen("source."), error);
    if (g_str_has_prefix(name, "file:") && name[strlen("file:")])
        return from_file(state, name + strlen("file:"), error);
    /* A malformed name is not repeated: it may be the tail of a password, or a default for one. */
    if (!is_word(name))
        fail(error, ERROR_USAGE, "${...} holds no variable's name" SYNTAX_HINT);
    else if (!g_getenv(name))
        fail(error, ERROR_USAGE,
             "the environment variable %s is not set" HINT
             "export it, or read the value from a file with ${file:PATH}",
             name);
    else
        return g_strdup(g_getenv(name));
    return NULL;
}

/* The last @ that is written in the text itself, outside any reference. */
static const char *end_of_login(const char *text) {
    const char *end = text;
    for (const char *at = text; at && *at; at = at ? at + 1 : NULL) {
        if (*at == '@')
            end = at;
        else if (strncmp(at, "$${", 3) == 0)
            at += 2;
        else if (strncmp(at, "${", 2) == 0)
            at = strchr(at, '}');
    }
    return end;
}

/* Replaces the reference at *at, and moves past it. */
static bool append_reference(const Substitution *state, GString *out, const char **at, bool encode,
                             GError **error) {
    const char *start = *at + 2, *end = strchr(start, '}');
    if (!end)
        return fail(error, ERROR_USAGE, "${ has no closing }" SYNTAX_HINT);
    g_autofree char *name = g_strndup(start, (gsize)(end - start));
    g_autofree char *value = look_up(state, name, error);
    if (!value)
        return false;
    if (encode)
        g_string_append_uri_escaped(out, value, NULL, FALSE);
    else
        g_string_append(out, value);
    *at = end + 1;
    return true;
}

static bool has_scheme(const GString *url) {
    return g_strstr_len(url->str, MIN((gssize)url->len, 64), "://");
}

char *substitute(Substitution *state, const char *text, bool is_url, GError **error) {
    const char *login_end = is_url ? end_of_login(text) : text;
    g_autoptr(GString) out = g_string_new(NULL);
    size_t length = strlen(text);
    for (const char *at = text; *at && state->spent + out->len <= SUBSTITUTE_MAX_TEXT;) {
        if (strncmp(at, "$${", 3) == 0) {
            g_string_append(out, "${");
            at += 3;
        } else if (strncmp(at, "${", 2) != 0) {
            g_string_append_c(out, *at++);
        } else if (!append_reference(state, out, &at, at < login_end && has_scheme(out), error)) {
            return NULL;
        }
    }
    state->spent += MAX(length, out->len);
    if (state->spent > SUBSTITUTE_MAX_TEXT)
        fail(error, ERROR_USAGE, "the config's values come to more than %d MB once expanded",
             SUBSTITUTE_MAX_TEXT >> 20);
    else if (!g_utf8_validate(out->str, -1, NULL))
        fail(error, ERROR_USAGE, "a substituted value is not UTF-8 text");
    else
        return g_strdup(out->str);
    return NULL;
}
