#include "server/mailbox.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <unistd.h>

/* The pipe holds one byte exactly while items wait, so writing to it can neither block nor fail. */
struct mailbox {
    mailbox_receiver *receive;
    void *context;
    int pipe[2];
    struct event *readable;
    GMutex mutex;
    struct link items;
};

static void deliver(struct mailbox *mailbox)
{
    struct link items;
    list_init(&items);
    g_mutex_lock(&mailbox->mutex);
    list_append_all(&items, &mailbox->items);
    g_mutex_unlock(&mailbox->mutex);

    for (struct link *item; (item = list_pop(&items));)
        mailbox->receive(item, mailbox->context);
}

static void on_readable(evutil_socket_t descriptor, G_GNUC_UNUSED short events, void *mailbox)
{
    char byte = 0;
    if (read(descriptor, &byte, 1) == 1)
        deliver(mailbox);
}

struct mailbox *mailbox_new(struct event_base *loop, mailbox_receiver *receive, void *context)
{
    struct mailbox *mailbox = g_new(struct mailbox, 1);
    *mailbox = (struct mailbox){ .receive = receive, .context = context };
    g_mutex_init(&mailbox->mutex);
    list_init(&mailbox->items);

    /* Mailboxes are made at the start, where a lack of descriptors is like a lack of memory. */
    g_autoptr(GError) error = NULL;
    if (!g_unix_open_pipe(mailbox->pipe, FD_CLOEXEC, &error))
        g_error("cannot make a pipe: %s", error->message);
    mailbox->readable =
        event_new(loop, mailbox->pipe[0], EV_READ | EV_PERSIST, on_readable, mailbox);
    event_add(mailbox->readable, NULL);
    return mailbox;
}

void mailbox_free(struct mailbox *mailbox)
{
    deliver(mailbox);
    event_free(mailbox->readable);
    close(mailbox->pipe[0]);
    close(mailbox->pipe[1]);
    g_mutex_clear(&mailbox->mutex);
    g_free(mailbox);
}

void mailbox_post(struct mailbox *mailbox, struct link *item)
{
    g_mutex_lock(&mailbox->mutex);
    bool was_empty = list_is_empty(&mailbox->items);
    list_append(&mailbox->items, item);
    g_mutex_unlock(&mailbox->mutex);

    if (was_empty) {
        ssize_t written = write(mailbox->pipe[1], "", 1);
        g_assert(written == 1);
    }
}
