/* Servers repeat what they were sent, as in "Cannot POST /hooks/KEY". */
#include "delivery/endpoint.h"

#include "base/text.h"
#include "delivery/url.h"

#include <stdint.h>

static void hide(GString *text, const char *secret)
{
    if (*secret)
        g_string_replace(text, secret, "[hidden]", 0);
}

static void hide_base64(GString *text, struct bytes secret)
{
    g_autofree char *base64 = g_base64_encode((const guchar *)secret.data, secret.length);
    hide(text, g_strdelimit(base64, "=", '\0')); /* with or without its padding */
}

/* In each form that it travels in: as it is, in a URL, and in SMTP's LOGIN and PLAIN. */
static void hide_key(GString *text, const struct endpoint *endpoint, struct arena *arena)
{
    if (endpoint->mail.user) {
        char *login = arena_printf(arena, "\n%s\n%s", endpoint->mail.user, endpoint->key);
        size_t length = strlen(login);
        login[0] = login[1 + strlen(endpoint->mail.user)] = '\0';
        hide_base64(text, (struct bytes){ login, length });
    }
    g_autofree char *escaped = g_uri_escape_string(endpoint->key, NULL, false);
    hide_base64(text, bytes_of(endpoint->key));
    hide(text, escaped);
    if (!g_str_equal(escaped, endpoint->key))
        hide(text, endpoint->key);
}

char *endpoint_quote(const struct endpoint *endpoint, struct bytes answer, size_t bytes_max,
                     struct arena *arena)
{
    /* The cut comes last, since half a secret would no longer be found. */
    g_autoptr(GString) text = g_string_new(text_repair(arena, answer, SIZE_MAX));
    hide_base64(text, endpoint->secret);
    if (endpoint->key)
        hide_key(text, endpoint, arena);

    g_auto(GStrv) credentials = url_credentials(endpoint->url);
    for (char **credential = credentials; *credential; credential++)
        hide(text, *credential);
    return text_repair(arena, bytes_of(text->str), bytes_max);
}
