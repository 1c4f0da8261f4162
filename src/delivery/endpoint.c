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

char *endpoint_quote(const struct endpoint *endpoint, struct bytes answer, size_t bytes_max,
                     struct arena *arena)
{
    /* The cut comes last, since half a secret would no longer be found. */
    g_autoptr(GString) text = g_string_new(text_repair(arena, answer, SIZE_MAX));
    g_autofree char *key =
        g_base64_encode((const guchar *)endpoint->secret.data, endpoint->secret.length);
    hide(text, g_strdelimit(key, "=", '\0')); /* with or without its padding */

    g_auto(GStrv) credentials = url_credentials(endpoint->url);
    for (char **credential = credentials; *credential; credential++)
        hide(text, *credential);
    return text_repair(arena, bytes_of(text->str), bytes_max);
}
