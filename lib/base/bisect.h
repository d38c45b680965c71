#pragma once

#include <stddef.h>

/* Of `count` items in order, how many come first and meet the condition, which is of `index`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `index` is a name being declared */
#define COUNT_LEADING(count, index, condition)        \
    ({                                                \
        size_t low_ = 0, high_ = (count);             \
        while (low_ < high_) {                        \
            size_t index = low_ + (high_ - low_) / 2; \
            if (condition)                            \
                low_ = index + 1;                     \
            else                                      \
                high_ = index;                        \
        }                                             \
        low_;                                         \
    })
/* NOLINTEND(bugprone-macro-parentheses) */
