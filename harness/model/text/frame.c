#include "model/text/frame.h"

static void pad(const text_frame *frame, GArray *ids)
{
    size_t multiple = MAX(frame->pad_multiple, 1);
    size_t wanted = ((frame->pad_length ? frame->pad_length : ids->len) + multiple - 1) / multiple * multiple;
    g_autoptr(GArray) padding = g_array_new(false, false, sizeof(int32_t));
    while (ids->len + padding->len < wanted)
        g_array_append_val(padding, frame->pad);
    g_array_insert_vals(ids, frame->pads_left ? 0 : ids->len, padding->data, padding->len);
}

void frame_apply(const text_frame *frame, GArray *ids, guint n_opening, bool close)
{
    guint n_closing = close && frame->closing >= 0;
    if (frame->max_length && ids->len + n_closing > frame->max_length) {
        guint excess = MIN(ids->len + n_closing - (guint)frame->max_length, ids->len - n_opening);
        g_array_remove_range(ids, frame->cuts_left ? n_opening : ids->len - excess, excess);
    }
    g_array_append_vals(ids, &frame->closing, n_closing);
    pad(frame, ids);
}
