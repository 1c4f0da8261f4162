#include "rules/sigma_fields.h"

/* Winlogbeat's, and those of the XML when it is converted. */
static const char *const data_prefixes[] = { "winlog.event_data.", "Event.EventData.", "EventData.",
                                             NULL };
static const char *const system_prefixes[] = { "Event.System.", "System.", NULL };

static const struct synonym {
    const char *name;
    const char *others[4];
    bool is_of_system; /* in the header of a Windows event, and not in its data */
} synonyms[] = {
    { "EventID", { "winlog.event_id", "Event.System.EventID.#text" }, true },
    { "Channel", { "winlog.channel" }, true },
    { "Computer", { "host.name" }, true },
    { "Level", { 0 }, true },
    { "Keywords", { 0 }, true },
    { "ComputerName", { "host.name" } },
    { "Provider_Name", { "winlog.provider_name", "event.provider" } },
    { "Image", { "process.executable" } },
    { "CommandLine", { "process.command_line" } },
    { "ParentImage",
      { "process.parent.executable", "ParentProcessName", "winlog.event_data.ParentProcessName",
        "Event.EventData.ParentProcessName" } },
    { "ParentCommandLine", { "process.parent.command_line" } },
    { "User", { "user.name" } },
    { "SourceIp", { "source.ip" } },
    { "SourcePort", { "source.port" } },
    { "DestinationIp", { "destination.ip" } },
    { "DestinationPort", { "destination.port" } },

    /* Winlogbeat's modules move these out of the event's data. */
    { "IpAddress", { "source.ip" } },
    { "IpPort", { "source.port" } },
    { "WorkstationName", { "source.domain" } },
    { "NewProcessName", { "process.executable" } },
    { "ParentProcessName", { "process.parent.executable" } },
    { "ProcessName", { "process.executable" } },
    { "SourceImage", { "process.executable" } },
    { "OriginalFileName", { "process.pe.original_file_name", "file.pe.original_file_name" } },
    { "CurrentDirectory", { "process.working_directory" } },
    { "ImageLoaded", { "file.path" } },
    { "TargetFilename", { "file.path" } },
    { "PipeName", { "file.name" } },
    { "TargetObject", { "registry.path" } },
    { "QueryName", { "dns.question.name" } },
    { "DestinationHostname", { "destination.domain" } },
    { "ScriptBlockText", { "powershell.file.script_block_text" } },

    { "USER", { "user.effective.name" } }, /* this and the next are sudo's */
    { "COMMAND", { "process.command_line" } },
    { "host", { "host.name" } },
    { "user", { "user.name" } },
    { "username", { "user.name" } },
    { "src_ip", { "source.ip" } },
    { "src_port", { "source.port" } },
    { "dst_ip", { "destination.ip" } },
    { "dst_port", { "destination.port" } },
    { "c-ip", { "source.ip" } },
    { "c-uri", { "url.original" } },
    { "c-useragent", { "user_agent.original" } },
    { "cs-user-agent", { "user_agent.original" } },
    { "cs-host", { "url.domain" } },
    { "cs-method", { "http.request.method" } },
    { "cs-uri-query", { "url.query" } },
    { "cs-uri-stem", { "url.path" } },
    { "sc-status", { "http.response.status_code" } },
};

static const struct synonym *find_synonym(const char *name)
{
    static const struct synonym none = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
        if (g_str_equal(synonyms[i].name, name))
            return &synonyms[i];
    return &none;
}

const char *const *sigma_field_names(struct arena *arena, const char *name)
{
    const struct synonym *synonym = find_synonym(name);
    const char **names = ARENA_NEW(arena, const char *,
                                   1 + G_N_ELEMENTS(data_prefixes) + G_N_ELEMENTS(synonym->others));
    const char **end = names;
    *end++ = arena_text(arena, name);

    const char *const *prefix = synonym->is_of_system ? system_prefixes : data_prefixes;
    bool is_of_windows = g_ascii_isupper(*name) || g_str_has_prefix(name, "param");
    for (; is_of_windows && *prefix; prefix++)
        *end++ = arena_printf(arena, "%s%s", *prefix, name);
    memcpy(end, synonym->others, sizeof synonym->others);
    return names;
}
