/* What a tokenizer does to the ids of a text that is complete, and not a prompt: it may cut, close and pad them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int32_t closing;   /* the token after the text, or -1 */
    size_t max_length; /* with BOS and `closing`; 0: any */
    bool cuts_left;
    size_t pad_length, pad_multiple; /* or 0 */
    int32_t pad;
    bool pads_left;
} text_frame;

/* `ids` starts with `n_opening` tokens, 0 or 1, that are not of the text. */
void frame_apply(const text_frame *frame, GArray *ids, guint n_opening, bool close);
