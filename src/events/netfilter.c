/* The packets that the kernel logs for iptables, nftables, UFW and firewalld:
 * "LABEL IN=eth0 OUT= MAC=… SRC=192.0.2.7 DST=192.0.2.1 LEN=60 … PROTO=TCP SPT=4022 DPT=22 …" */
#include "events/decoders.h"

#include "events/common_fields.h"
#include "events/scan.h"

enum {
    LABEL_BYTES_MAX = 160 /* a rule's prefix, and the kernel's time before it */
};

/* Gives what follows "IN=NAME OUT=", or NULL. The label may run into it without a space. */
static const char *skip_label(const char *message, struct bytes *label)
{
    for (const char *at = message; (at = strstr(at, "IN=")) && at - message <= LABEL_BYTES_MAX;
         at++) {
        const char *rest = at + strcspn(at, " ");
        if (scan_literal(&rest, " OUT=")) {
            *label = (struct bytes){ message, (size_t)(at - message) };
            return rest;
        }
    }
    return NULL;
}

static void read_item(const char *item, struct connection *connection)
{
    if (scan_literal(&item, "SRC="))
        scan_until(&item, " ", &connection->source);
    else if (scan_literal(&item, "DST="))
        scan_until(&item, " ", &connection->destination);
    else if (scan_literal(&item, "PROTO="))
        scan_until(&item, " ", &connection->transport);
    else if (scan_literal(&item, "SPT="))
        scan_number(&item, 1, 5, &connection->source_port);
    else if (scan_literal(&item, "DPT="))
        scan_number(&item, 1, 5, &connection->destination_port);
}

bool netfilter_decode(struct event_draft *draft, const char *message)
{
    struct bytes label;
    const char *rest = skip_label(message, &label);
    if (!rest)
        return false;

    /* An ICMP error quotes a packet in brackets, and its sender can make that up. */
    struct connection connection = { 0 };
    while ((rest = strchr(rest, ' ')) && *++rest != '[')
        read_item(rest, &connection);
    if (connection.source.length == 0)
        return false;

    common_offer_meaning(draft, common_verdict(label));
    common_offer_connection(draft, &connection);
    return true;
}
