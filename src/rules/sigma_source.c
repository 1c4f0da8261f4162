#include "rules/sigma_source.h"

/* A table of these ends in a row without a name. */
struct translation {
    const char *name;
    const char *patterns; /* with commas between them; NULL if it stands for anything */
};

/* By Sysmon's numbers, and then those of the Security and PowerShell logs. */
static const struct translation category_event_ids[] = {
    { "process_creation", "1,4688" },
    { "file_change", "2" },
    { "network_connection", "3" },
    { "sysmon_status", "4,16" },
    { "process_termination", "5" },
    { "driver_load", "6" },
    { "image_load", "7" },
    { "create_remote_thread", "8" },
    { "raw_access_thread", "9" },
    { "process_access", "10" },
    { "file_event", "11" },
    { "registry_add", "12" },
    { "registry_delete", "12" },
    { "registry_set", "13" },
    { "registry_rename", "14" },
    { "registry_event", "12,13,14" },
    { "create_stream_hash", "15" },
    { "pipe_created", "17,18" },
    { "wmi_event", "19,20,21" },
    { "dns_query", "22" },
    { "file_delete", "23,26" },
    { "clipboard_capture", "24" },
    { "process_tampering", "25" },
    { "file_block_executable", "27" },
    { "file_block_shredding", "28" },
    { "file_executable_detected", "29" },
    { "sysmon_error", "255" },
    { "ps_classic_start", "400" },
    { "ps_classic_provider_start", "600" },
    { "ps_classic_script", "800" },
    { "ps_module", "4103" },
    { "ps_script", "4104" },
    { 0 },
};

/* Any other service's channel has the service's words in it. */
static const struct translation service_channels[] = {
    { "security", "Security" },
    { "system", "System" },
    { "application", "Application" },
    { "windefend", "*Defender*" },
    { "firewall-as", "*Firewall*" },
    { "powershell-classic", "Windows PowerShell" },
    { "appxpackaging-om", "*AppxPackaging*" },
    { "lsa-server", "*LSA*" },
    { 0 },
};

/* Of services, products and categories alike. */
static const struct translation programs[] = {
    { "auth", NULL },
    { "syslog", NULL },
    { "sshd", "sshd*" },
    { "openssh", "sshd*" },
    { "sudo", "sudo*" },
    { "cron", "*cron*" },
    { "auditd", "audit*,audisp*,kernel" },
    { "clamav", "*clam*" },
    { "guacamole", "guac*" },
    { "apache", "apache*,httpd*" },
    { "webserver", "apache*,httpd*,nginx*,caddy*,lighttpd*,haproxy*,traefik*,iis*" },
    { 0 },
};

/* A network device names the part of it that speaks, and never its maker. Its tag shows that. */
static const struct translation device_messages[] = {
    { "cisco", "%*" }, { "arista", "%*" }, { "huawei", "%%*" }, { "h3c", "%%*" }, { 0 },
};

/* The fields by which an event says what wrote it. */
static const char *const writer_fields[] = { "process.name", "event.module", "event.provider",
                                             "observer.vendor", "observer.product" };

static const struct translation *translate(const struct translation *table, const char *name)
{
    for (; name && table->name; table++)
        if (g_str_equal(table->name, name))
            return table;
    return NULL;
}

static const struct matcher *has(const struct matcher_kit *kit, const char *field,
                                 const char *patterns)
{
    g_auto(GStrv) values = g_strsplit(patterns, ",", -1);
    const struct matcher *matcher =
        matcher_new(kit, field, (const char *const *)values, g_strv_length(values), NULL);
    g_assert(matcher);
    return matcher;
}

static const struct matcher *has_or_lacks(const struct matcher_kit *kit, const char *field,
                                          const char *patterns)
{
    return matcher_or(kit->arena, has(kit, field, patterns),
                      matcher_not(kit->arena, has(kit, field, "*")));
}

static const struct matcher *is_written_by(const struct matcher_kit *kit, const char *patterns)
{
    const struct matcher *parts[G_N_ELEMENTS(writer_fields)];
    for (size_t i = 0; i < G_N_ELEMENTS(writer_fields); i++)
        parts[i] = has(kit, writer_fields[i], patterns);
    return matcher_of_any(kit->arena, parts, G_N_ELEMENTS(parts));
}

static const struct matcher *may_be_written_by(const struct matcher_kit *kit, const char *patterns)
{
    return matcher_or(kit->arena, is_written_by(kit, patterns),
                      matcher_not(kit->arena, is_written_by(kit, "*")));
}

/* "dns-server" gives "*dns*server*". */
static char *words_pattern(const char *name)
{
    return g_strdelimit(g_strconcat("*", name, "*", NULL), "-_. ,\\", '*');
}

/* Sysmon for Linux writes events in Windows' form. */
static const struct matcher *is_in_linux_channel(const struct matcher_kit *kit)
{
    return has(kit, "Channel", "Linux*");
}

static void narrow_to_windows(const struct matcher_kit *kit, const char *service, GPtrArray *parts)
{
    g_ptr_array_add(parts, (void *)matcher_not(kit->arena, is_in_linux_channel(kit)));
    g_ptr_array_add(parts, (void *)matcher_or(kit->arena, has(kit, "EventID", "*"),
                                              may_be_written_by(kit, "*.exe,*windows*,*sysmon*")));
    if (!service)
        return;
    const struct translation *channel = translate(service_channels, service);
    g_autofree char *words = words_pattern(service);
    g_ptr_array_add(parts,
                    (void *)has_or_lacks(kit, "Channel", channel ? channel->patterns : words));
}

static bool is_unix(const char *product)
{
    return product &&
           g_strv_contains((const char *const[]){ "linux", "macos", "unix", NULL }, product);
}

/* A rule that names fields picks its log by them. Keywords such as "error" would fit any log, so
 * only for those is it worth guessing that the program is called as the rule's source is. */
static void narrow_to_program(const struct matcher_kit *kit, const struct sigma_source *source,
                              bool has_keywords, GPtrArray *parts)
{
    const char *name =
        source->product && !is_unix(source->product) ? source->product : source->service;
    const struct translation *program = translate(programs, source->service);
    if (!program)
        program = translate(programs, name ? name : source->category);

    if (program && program->patterns) {
        g_ptr_array_add(parts, (void *)may_be_written_by(kit, program->patterns));
    } else if (!program && name && has_keywords) {
        g_autofree char *words = words_pattern(name);
        const struct matcher *writer = may_be_written_by(kit, words);
        const struct translation *device = translate(device_messages, name);
        if (device)
            writer = matcher_or(kit->arena, writer, has(kit, "message", device->patterns));
        g_ptr_array_add(parts, (void *)writer);
    }
}

const struct matcher *sigma_source_narrow(const struct matcher_kit *kit,
                                          const struct sigma_source *source,
                                          const struct matcher *detection)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    if (g_strcmp0(source->product, "windows") == 0)
        narrow_to_windows(kit, source->service, parts);
    else
        narrow_to_program(kit, source, matcher_has_keywords(detection), parts);

    if (is_unix(source->product))
        g_ptr_array_add(parts,
                        (void *)matcher_or(kit->arena, is_in_linux_channel(kit),
                                           matcher_not(kit->arena, has(kit, "EventID", "*"))));
    const struct translation *event_ids = translate(category_event_ids, source->category);
    if (event_ids)
        g_ptr_array_add(parts, (void *)has_or_lacks(kit, "EventID", event_ids->patterns));

    g_ptr_array_add(parts, (void *)detection);
    return matcher_of_all(kit->arena, (const struct matcher *const *)parts->pdata, parts->len);
}
