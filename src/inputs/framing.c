#include "inputs/framing.h"

enum {
    COUNT_DIGITS_MAX = 9
};

const char *const framing_names[] = { "auto", "counted", "lines", NULL };

static struct bytes take(struct bytes *piece, size_t length)
{
    struct bytes head = { piece->data, length };
    *piece = (struct bytes){ piece->data + length, piece->length - length };
    return head;
}

static void hold(struct framer *framer, struct bytes part)
{
    if (!framer->held)
        framer->held = g_string_new(NULL);
    size_t room = framer->bytes_max - framer->held->len;
    g_string_append_len(framer->held, part.data, (gssize)MIN(part.length, room));
    framer->is_cut |= part.length > room;
}

/* A frame that lies in one piece is not copied. */
static void finish(struct framer *framer, struct bytes last_part)
{
    if (framer->held || last_part.length > framer->bytes_max)
        hold(framer, last_part);
    g_autoptr(GString) held = g_steal_pointer(&framer->held);
    struct bytes message = held ? (struct bytes){ held->str, held->len } : last_part;
    if (message.length > 0)
        framer->visit(message, framer->is_cut, framer->context);

    framer->part = FRAME_START;
    framer->awaited_bytes = 0;
    framer->is_cut = false;
}

static void read_start(struct framer *framer, char first)
{
    bool may_be_count = framer->framing != FRAMING_LINES && first >= '1' && first <= '9';
    framer->part = may_be_count ? FRAME_COUNT : FRAME_LINE;
}

/* The count is held, since it may yet prove to be the start of a line. */
static void read_count(struct framer *framer, struct bytes *piece)
{
    char byte = *piece->data;
    if (byte == ' ') {
        framer->part = FRAME_AFTER_COUNT;
    } else if (g_ascii_isdigit(byte) && (!framer->held || framer->held->len < COUNT_DIGITS_MAX)) {
        framer->awaited_bytes = framer->awaited_bytes * 10 + (size_t)g_ascii_digit_value(byte);
    } else {
        framer->part = FRAME_LINE;
        return;
    }
    hold(framer, take(piece, 1));
}

static void read_after_count(struct framer *framer, char first)
{
    bool is_counted = framer->framing == FRAMING_COUNTED || first == '<';
    framer->part = is_counted ? FRAME_COUNTED : FRAME_LINE;
    if (is_counted)
        g_string_free(g_steal_pointer(&framer->held), true);
}

static void read_counted(struct framer *framer, struct bytes *piece)
{
    struct bytes part = take(piece, MIN(piece->length, framer->awaited_bytes));
    framer->awaited_bytes -= part.length;
    if (framer->awaited_bytes == 0)
        finish(framer, part);
    else
        hold(framer, part);
}

static size_t length_to_trailer(const struct framer *framer, struct bytes piece)
{
    char other_trailer = framer->framing == FRAMING_LINES ? '\n' : '\0';
    size_t length = 0;
    while (length < piece.length && piece.data[length] != '\n' &&
           piece.data[length] != other_trailer)
        length++;
    return length;
}

static void read_line(struct framer *framer, struct bytes *piece)
{
    struct bytes part = take(piece, length_to_trailer(framer, *piece));
    if (piece->length == 0) {
        hold(framer, part);
    } else {
        take(piece, 1);
        finish(framer, part);
    }
}

void framer_feed(struct framer *framer, struct bytes piece)
{
    while (piece.length > 0) {
        switch (framer->part) {
        case FRAME_START:
            read_start(framer, *piece.data);
            break;
        case FRAME_COUNT:
            read_count(framer, &piece);
            break;
        case FRAME_AFTER_COUNT:
            read_after_count(framer, *piece.data);
            break;
        case FRAME_COUNTED:
            read_counted(framer, &piece);
            break;
        case FRAME_LINE:
            read_line(framer, &piece);
            break;
        }
    }
}

void framer_end(struct framer *framer, bool is_senders_end)
{
    framer->is_cut |= !is_senders_end || framer->part == FRAME_COUNTED;
    finish(framer, bytes_of(""));
}
