/* Which files go when a folder is full, so that whoever fills it pushes out only their own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct share {
    char owners[72]; /* from the widest to the narrowest, each ending in a dot: "USER.SIGNATURE." */
    uint64_t size;
    const void *file; /* the caller's */
    bool is_coming;   /* the one that room is made for, which is its user's last to go */
    uint64_t weight;  /* fair_share_choose() uses the rest */
    size_t age, group_length;
};

/* Takes the files oldest first, each with so many `levels` of owners, and puts them in the order in
 * which they go: always the oldest of the largest narrow owner within the largest wide one. Returns
 * how many must go for the rest to fit in `room`. It stops at the one that is coming, since that
 * would fit only at the cost of users who take less. `*left` is the size of the rest. */
size_t fair_share_choose(struct share *files, size_t count, int levels, uint64_t room,
                         uint64_t *left);
