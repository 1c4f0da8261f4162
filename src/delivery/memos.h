/* What one attempt at a delivery tells the next: a set of words for the delivery's id.
 *
 * Memos are not stored, and their number is bounded. So one may be lost, which must cost no more
 * than an attempt that is refused again, or a repeat. */
#pragma once

#include <stdbool.h>

/* The service has refused the full text. */
#define MEMO_SUMMARY "summary"

struct memos *memos_new(void);
void memos_free(struct memos *memos);

void memos_add(struct memos *memos, const char *id, const char *word);
bool memos_have(const struct memos *memos, const char *id, const char *word);
void memos_forget(struct memos *memos, const char *id);
