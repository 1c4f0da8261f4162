/* "USER : [WHY IT WAS REFUSED ; ]TTY=pts/0 ; PWD=/home ; USER=root ; COMMAND=/bin/ls" */
#include "events/decoders.h"

#include "events/common_fields.h"
#include "events/scan.h"

static const struct meaning login_failed = { "authentication", "sudo_login", "failure" };
static const struct meaning command_allowed = { "process", "sudo_command", "success" };
static const struct meaning command_refused = { "process", "sudo_command", "failure" };

static void offer_meaning(struct event_draft *draft, const char *details)
{
    const char *rest = details;
    struct bytes word;
    int64_t count = 0;
    if (scan_run(&rest, G_CSET_A_2_Z, &word) && *rest == '=') {
        common_offer_meaning(draft, &command_allowed);
    } else if (scan_number(&rest, 1, SCAN_DIGITS_MAX, &count) &&
               scan_literal(&rest, " incorrect password attempt")) {
        common_offer_meaning(draft, &login_failed);
        event_draft_offer_weight(draft, count);
    } else {
        common_offer_meaning(draft, &command_refused);
        scan_until(&details, ";", &word);
        event_draft_offer(draft, "event.reason", g_strchomp(arena_copy(&draft->arena, word)));
    }
}

/* The user names the working folder and writes the command, and can put a `USER` in either. */
static void offer_target(struct event_draft *draft, const char *details)
{
    static const char key[] = " ; USER=";
    const char *found = strstr(details, key);
    if (!found || strstr(found + 1, key))
        return;

    const char *rest = found + strlen(key);
    struct bytes target;
    if (scan_until(&rest, " ", &target))
        event_draft_offer_copy(draft, "user.effective.name", target);
}

bool sudo_decode(struct event_draft *draft, const char *message)
{
    static const char separator[] = " : ";
    static const char command_key[] = " ; COMMAND=";

    scan_spaces(&message);
    const char *user_end = strstr(message, separator);
    const char *command = user_end ? strstr(user_end + strlen(separator), command_key) : NULL;
    if (!command)
        return false;

    const char *details = user_end + strlen(separator);
    if (g_str_has_prefix(details, "(command continued)"))
        return false;
    offer_meaning(draft, details);
    event_draft_offer_copy(draft, "user.name",
                           (struct bytes){ message, (size_t)(user_end - message) });
    offer_target(draft, details);
    event_draft_offer(draft, "process.command_line", command + strlen(command_key));
    return true;
}
