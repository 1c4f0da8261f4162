#include "server/input.h"

#include "base/log.h"
#include "inputs/port.h"

#include <unistd.h>

void input_set_fault(struct input *input, const char *fault)
{
    if (g_strcmp0(fault, input->fault) == 0)
        return;
    if (fault)
        log_error("an input cannot be read", "input", input->settings->name, "error", fault);
    else
        log_info("an input can be read again", "input", input->settings->name);
    g_free(input->fault);
    input->fault = g_strdup(fault);
}

struct event *input_open_port(struct input *input, event_callback_fn on_readable, void *source)
{
    g_autoptr(GError) error = NULL;
    int port = port_open(input->settings, &error);
    input_set_fault(input, error ? error->message : NULL);
    return error ? NULL
                 : event_new(input->commons->loop, port, EV_READ | EV_PERSIST, on_readable, source);
}

void input_close_watch(struct event *watch)
{
    int descriptor = event_get_fd(watch);
    event_free(watch);
    close(descriptor);
}
