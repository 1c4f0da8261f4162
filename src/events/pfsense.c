/* pfSense and OPNsense: the packet filter's comma-separated lines, and logins to the web pages. */
#include "events/decoders.h"

#include "events/message_form.h"

enum {
    COLUMN_ACTION = 6,
    COLUMN_IP_VERSION = 8,
    COLUMN_COUNT = 22, /* that we have a use for */
};

/* The destination follows the source, and for TCP and UDP the two ports follow that. */
static const struct layout {
    const char *ip_version;
    size_t protocol_number;
    size_t protocol_name;
    size_t source;
} layouts[] = {
    { "4", .protocol_number = 15, .protocol_name = 16, .source = 18 },
    { "6", .protocol_number = 13, .protocol_name = 12, .source = 15 },
};

/* Those that the line lacks are empty. */
static void split(char *line, const char *columns[COLUMN_COUNT])
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        columns[i] = line ? strsep(&line, ",") : "";
}

static void offer_packet(struct event_draft *draft, const char *const *columns,
                         const struct layout *layout)
{
    const char *const *ends = columns + layout->source;
    struct connection connection = { .source = bytes_of(ends[0]),
                                     .destination = bytes_of(ends[1]),
                                     .transport = bytes_of(columns[layout->protocol_name]) };
    common_offer_meaning(draft, common_verdict(bytes_of(columns[COLUMN_ACTION])));
    common_offer_connection(draft, &connection);

    const char *protocol = columns[layout->protocol_number];
    if (g_str_equal(protocol, "6") || g_str_equal(protocol, "17")) {
        common_offer(draft, "source.port", ends[2]);
        common_offer(draft, "destination.port", ends[3]);
    }
}

bool pfsense_filter_decode(struct event_draft *draft, const char *message)
{
    const char *columns[COLUMN_COUNT];
    split(arena_text(&draft->arena, message), columns);
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        const struct layout *layout = &layouts[i];
        if (g_str_equal(columns[COLUMN_IP_VERSION], layout->ip_version) &&
            *columns[layout->source]) {
            offer_packet(draft, columns, layout);
            return true;
        }
    }
    return false;
}

static const struct meaning login_failed = { "authentication", "pfsense_login", "failure" };
static const struct meaning login_accepted = { "authentication", "pfsense_login", "success" };

static const struct message_form login_forms[] = {
    { "/%w webConfigurator authentication error for user '%n' from: %h", &login_failed },
    { "/%w Successful login for user '%n' from: %h%*", &login_accepted },
    { 0 },
};

bool pfsense_login_decode(struct event_draft *draft, const char *message)
{
    return message_form_decode(draft, message, login_forms);
}
