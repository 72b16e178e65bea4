/* What file_decode_text does, for text that arrives in pieces. Errors name no file. */
#pragma once

#include "stackready/base/arena.h"
#include "stackready/base/error.h"

/* The most that a piece can grow to, with the NUL after it. */
#define TEXT_DECODED_SIZE(size) ((size) + (size) / 2 + 1)

struct text_decoder;

struct text_decoder *text_decoder_new(struct arena *arena);
/*
 * Writes `piece` to `to` as a string. Unless it is the last, a character that its end cuts is left
 * in `piece`, and must start the next. The first piece must hold all of a byte-order mark.
 */
bool text_decode(struct text_decoder *decoder, struct bytes *piece, bool is_last, char *to,
                 struct error *error);
