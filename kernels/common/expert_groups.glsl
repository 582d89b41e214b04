/* A prompt's choices of experts, sorted. Choice t * n_used + s is token t's expert s. Those of one expert are a group,
 * and are neighbours in the list `grouped`. A group is cut into tiles. */
#pragma once

/* `count` choices, from grouped[first] on. A spare tile has none. */
struct token_tile {
    uint expert, first, count, unused;
};
