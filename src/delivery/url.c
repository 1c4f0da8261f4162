#include "delivery/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <glib.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

/* In lower case. The caller frees it. NULL if the URL is malformed. */
static char *get_part(const char *url, CURLUPart which)
{
    g_autoptr(CURLU) parsed = curl_url();
    char *part = NULL;
    if (curl_url_set(parsed, CURLUPART_URL, url, 0) != CURLUE_OK ||
        curl_url_get(parsed, which, &part, 0) != CURLUE_OK)
        return NULL;

    char *lower = g_ascii_strdown(part, -1);
    curl_free(part);
    return lower;
}

bool url_is_http(const char *url)
{
    g_autofree char *scheme = get_part(url, CURLUPART_SCHEME);
    return scheme && (g_str_equal(scheme, "http") || g_str_equal(scheme, "https"));
}

static bool is_loopback_ipv4(const char *host)
{
    unsigned char address[sizeof(struct in_addr)];
    return inet_pton(AF_INET, host, address) == 1 && address[0] == IN_LOOPBACKNET;
}

static bool is_loopback_ipv6(const char *host)
{
    if (*host != '[')
        return false;

    g_autofree char *bare = g_strndup(host + 1, strlen(host) - strlen("[]"));
    struct in6_addr address;
    return inet_pton(AF_INET6, bare, &address) == 1 &&
           (IN6_IS_ADDR_LOOPBACK(&address) ||
            (IN6_IS_ADDR_V4MAPPED(&address) && address.s6_addr[12] == IN_LOOPBACKNET));
}

bool url_is_loopback(const char *url)
{
    g_autofree char *host = get_part(url, CURLUPART_HOST);
    return host && (g_str_equal(host, "localhost") || g_str_has_suffix(host, ".localhost") ||
                    is_loopback_ipv4(host) || is_loopback_ipv6(host));
}
