#include "events/record.h"

void record_pack(GString *out, const struct record *record)
{
    pack_text(out, record->sender);
    pack_integer(out, record->is_cut);
    pack_bytes(out, record->text);
}

struct record record_unpack(struct unpack *in)
{
    struct record record;
    record.sender = unpack_text(in);
    record.is_cut = unpack_integer(in) != 0;
    record.text = unpack_bytes(in);
    return record;
}
