/* For tests of notifying: raises alerts on a rig, and plays the receivers of its channels. */
#pragma once

#include "base/duration.h"
#include "notify/silence_requests.h"
#include "rig.h"

/* The start of a configuration. An event with such a message is an alert of that rule, for `chat`.
 */
#define NOTIFY_RULES                                                       \
    "builtin_rules: false\n"                                               \
    "rules:\n"                                                             \
    "  smoke: {match: {message: smoke}, notify: chat}\n"                   \
    "  heat: {match: {message: heat}, severity: high, notify: chat}\n"     \
    "  fire: {match: {message: fire}, severity: critical, notify: chat}\n" \
    "  knock: {match: {message: knock}, notify: chat,\n"                   \
    "          threshold: {count: 3, within: 1d, by: device.id}}\n"        \
    "channels:\n"

#define WEBHOOK "webhook: {url: 'http://127.0.0.1:1/'}"

/* Posts that many events from each of the devices d0, d1 and so on. */
void notify_post(struct rig *rig, const char *message, int device_count, int count);

/* Ends the oldest call so, and gives its body; NULL if there is none. */
const struct json *notify_answer(struct rig *rig, struct verdict verdict);
const struct json *notify_accept(struct rig *rig);

/* Lets the time pass, and answers every call so. Adds the body of each notification to `bodies`, by
 * its id, and checks that it never changes. */
void notify_answer_for(struct rig *rig, int64_t duration_ms, struct verdict verdict,
                       GHashTable *bodies);

/* The alert that came that many before the newest, as GET /v1/alerts shows it. */
const struct json *notify_alert(struct rig *rig, int age);

struct reply notify_respond(struct rig *rig, const struct json *alert, const char *status);

struct silence_create_request notify_silence_request(const char *match, int64_t duration_ms);

/* Gives its id. */
const char *notify_silence(struct rig *rig, const char *match, int64_t duration_ms);

#define ASSERT_TEXT(rig, json, path, text) g_assert_cmpstr(rig_text(rig, json, path), ==, text)
