#include "inputs/port.h"

#include "base/error.h"

#include <errno.h>
#include <unistd.h>

static in_port_t number_of(const struct sockaddr_storage *address)
{
    return address->ss_family == AF_INET6 ? ((const struct sockaddr_in6 *)address)->sin6_port
                                          : ((const struct sockaddr_in *)address)->sin_port;
}

struct address_text port_host_of(const struct sockaddr_storage *address)
{
    struct address host = { 0 };
    if (address->ss_family == AF_INET6) {
        host.bits = ((const struct sockaddr_in6 *)address)->sin6_addr;
    } else {
        host.bits.s6_addr16[5] = UINT16_MAX;
        host.bits.s6_addr32[3] = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
    }
    return address_format(&host);
}

static bool covers(const char *host, const char *other)
{
    return g_str_equal(host, other) || g_str_equal(host, "::") ||
           (g_str_equal(host, "0.0.0.0") && !strchr(other, ':'));
}

bool port_is_shared(const struct input_settings *one, const struct input_settings *other)
{
    if (one->address_length == 0 || one->kind != other->kind ||
        number_of(&one->address) != number_of(&other->address))
        return false;
    struct address_text first = port_host_of(&one->address);
    struct address_text second = port_host_of(&other->address);
    return covers(first.text, second.text) || covers(second.text, first.text);
}

static bool bind_port(int port, const struct input_settings *settings)
{
    /* Not for UDP, where it would let another program share the port. */
    bool is_tcp = settings->kind == INPUT_TCP;
    setsockopt(port, SOL_SOCKET, SO_REUSEADDR, &(int){ is_tcp }, sizeof(int));
    if (settings->address.ss_family == AF_INET6)
        setsockopt(port, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ false }, sizeof(int));
    return bind(port, (const struct sockaddr *)&settings->address, settings->address_length) == 0 &&
           (!is_tcp || listen(port, SOMAXCONN) == 0);
}

/* The socket, or else the negated errno. */
static int try_port(const struct input_settings *settings)
{
    int type = settings->kind == INPUT_TCP ? SOCK_STREAM : SOCK_DGRAM;
    int port = socket(settings->address.ss_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (port >= 0 && bind_port(port, settings))
        return port;
    int cause = errno;
    if (port >= 0)
        close(port);
    return -cause;
}

int port_open(const struct input_settings *settings, GError **error)
{
    int port = try_port(settings);
    if (port < 0)
        error_set(error, "%s", g_strerror(-port));
    return MAX(port, -1);
}

bool port_check(const struct input_settings *settings, bool is_held, GError **error)
{
    int port = try_port(settings);
    if (port >= 0)
        close(port);
    return port >= 0 || (is_held && port == -EADDRINUSE) ||
           error_set(error, "%s", g_strerror(-port));
}
