/* Makes a notification of digests that are due. A large one takes a step in each of several
 * batches, and is stored as a draft between them. */
#pragma once

#include "notify/outlet.h"

/* Of the stream's first `digest_count` due digests. The stream must have no draft. */
void gather_begin(struct batch *batch, struct stream *stream, int64_t digest_count);

/* For a stream that has a draft. */
void gather_step(struct batch *batch, struct stream *stream);
