/* Bad pointers, indexes and divisors that reach their faults by many ways. See faults.h. */
#define _GNU_SOURCE
#include "faults.h"

struct author {
    long born;
    const char *name;
};
struct book {
    int pages;
    struct author *editor, *author;
    struct book *sequel;
};
struct shelf {
    long width;
    struct book *books[6];
    struct book *lent, *kept;
};
struct room {
    int floor;
    struct shelf *rows[3][5];
    struct shelf corner[4];
};

static struct author writer, translator;
static struct book novel, atlas;
static struct shelf shelf;
static struct room room;

APART long noise(long seed)
{
    result = seed;
    return OPAQUE(seed) * 3 + 1;
}

APART long birth_of(long bias, const struct author *person)
{
    return person->born + bias;
}
APART long age_of(const struct book *book)
{
    return 2000 - birth_of(book->pages, book->author);
}
// argument: read | person <- book->author
BUG(argument)
{
    result = age_of(OPAQUE(&novel));
}

APART long swap_and_go(const struct author *who, long bias)
{
    return birth_of(bias, who);
}
APART long two_authors(const struct book *book)
{
    return swap_and_go(book->editor, (long)book->author) + 1;
}
// tail_call: read | person <- ?who <- book->editor
BUG(tail_call)
{
    result = two_authors(OPAQUE(&novel));
}

APART long ninth(long a, long b, long c, long d, long e, long f, long g, long h,
                 const struct book *last)
{
    return last->pages + a + b + c + d + e + f + g + h;
}
APART long many(const struct shelf *from, long n)
{
    return ninth(n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, from->kept) + 1;
}
// on_the_stack: read | ?last <- from->kept
BUG(on_the_stack)
{
    result = many(OPAQUE(&shelf), OPAQUE(1L));
}

APART void set_width(struct room *place, int row, int column)
{
    place->rows[row][column]->width = 9;
}
// matrix: write | place->rows[row][column]
BUG(matrix)
{
    set_width(OPAQUE(&room), OPAQUE(2), OPAQUE(3));
    result = 1;
}

APART int corner_pages(const struct room *place, long at)
{
    return place->corner[at].lent->pages + 1;
}
// member_of_element: read | place->corner[at].lent
BUG(member_of_element)
{
    result = corner_pages(OPAQUE(&room), OPAQUE(2L));
}

struct book *catalogue[16];
APART int listed_pages(long number)
{
    return catalogue[number]->pages + 1;
}
// global_array: read | catalogue[number]
BUG(global_array)
{
    result = listed_pages(OPAQUE(7L));
}

long loans[64];
APART long loans_on(long day)
{
    return loans[day] + 1;
}
APART long loans_today(const struct shelf *counter)
{
    return loans_on(counter->width) + 1;
}
// wild_index: read | day <- counter->width
BUG(wild_index)
{
    shelf.width = sizeof(long) == 8 ? 0x3000000000 : 0x0c000000;
    result = loans_today(OPAQUE(&shelf));
}

APART int letter_at(const char *text, long place)
{
    return text[place] + 1;
}
APART int initial(const struct author *person)
{
    return letter_at(person->name, person->born) + 1;
}
// pointer_or_index: read | text <- person->name
BUG(pointer_or_index)
{
    writer.born = 5;
    result = initial(OPAQUE(&writer));
}

APART struct book *borrow(long ticket)
{
    return ticket == 3 ? &atlas : OPAQUE((struct book *)0);
}
APART long read_borrowed(long ticket)
{
    struct book *loan = borrow(ticket);
    if (ticket & 8)
        noise(ticket);
    for (long i = 0; i < ticket; i++)
        noise(i);
    return loan->pages;
}
// across_a_loop: read | loan <- borrow()
BUG(across_a_loop)
{
    result = read_borrowed(OPAQUE(9L));
}

APART long by_kind(const struct shelf *from, unsigned kind)
{
    const struct book *book = from->kept;
    switch (kind) {
    case 0:
        return noise(10) + 1;
    case 1:
        return noise(21) - 4;
    case 2:
        return noise(32) * 7;
    case 3:
        result = 8;
        return book->pages + 3;
    case 4:
        return noise(54) ^ 5;
    case 5:
        return noise(65) | 64;
    case 6:
        return noise(76) + from->width;
    default:
        return 0;
    }
}
// in_a_switch: read | ?book <- from->kept
BUG(in_a_switch)
{
    result = by_kind(OPAQUE(&shelf), OPAQUE(3u));
}

#define FALLS_THROUGH(name, before)                          \
    APART long name(const struct shelf *from, unsigned kind) \
    {                                                        \
        const struct book *book = from->kept;                \
        before;                                              \
        switch (kind) {                                      \
        case 0:                                              \
            return noise(10) + 1;                            \
        case 1:                                              \
            return noise(21) - 4;                            \
        case 2:                                              \
            book = from->lent;                               \
            result = 2;                                      \
            __attribute__((fallthrough));                    \
        case 3:                                              \
            return book->pages;                              \
        case 4:                                              \
            return noise(54) ^ 5;                            \
        case 5:                                              \
            return noise(65) | 64;                           \
        }                                                    \
        return 0;                                            \
    }
FALLS_THROUGH(by_near_table, result = 1)
// case_fallen_into: read | ?book <- from->kept
BUG(case_fallen_into)
{
    shelf.lent = &atlas;
    result = by_near_table(OPAQUE(&shelf), OPAQUE(3u));
}

/* On i386 the table's address is then worked out too far from the jump. Both members are null, so
 * the core does not rule out the wrong one. */
FALLS_THROUGH(by_far_table, __asm__ volatile(".rept 40\nnop\n.endr" : : : "memory"))
// case_of_unread_table: read | ?book <- ?from->kept
BUG(case_of_unread_table)
{
    result = by_far_table(OPAQUE(&shelf), OPAQUE(3u));
}

/* The switch's table can be read, and the other cannot. So the last label seems to have only the
 * way in that was not taken. */
APART long by_two_tables(const struct shelf *from, unsigned kind)
{
    static void *const labels[] = {&&add, &&subtract, &&add, &&count};
    const struct book *book = from->kept;

    switch (kind) {
    case 5:
        return noise(1) + 7;
    case 6:
        return noise(2) - 8;
    case 7:
        return noise(3) ^ 9;
    case 8:
        return noise(4) | 16;
    case 9:
        book = from->lent;
        result = 2;
        goto count;
    }
    goto *OPAQUE(&labels[0])[kind];
add:
    return noise(10) + 1;
subtract:
    return noise(21) - 4;
count:
    return book->pages;
}
// case_of_second_table: read | ?book <- ?from->kept
BUG(case_of_second_table)
{
    result = by_two_tables(OPAQUE(&shelf), OPAQUE(3u));
}

APART long either(const struct shelf *from, long wants_lent)
{
    const struct book *pick;
    if (wants_lent) {
        pick = from->lent;
        __asm__ volatile("nop");
    } else {
        pick = from->kept;
    }
    return pick->pages + from->width;
}
// decided_join: read | pick <- from->kept
BUG(decided_join)
{
    shelf.lent = &atlas;
    result = either(OPAQUE(&shelf), OPAQUE(0L));
}

struct hooks {
    int (*open)(long), (*close)(long);
};
static struct hooks hooks;
APART int close_it(const struct hooks *table)
{
    return table->close(4) + 1;
}
// null_call: call | table->close
BUG(null_call)
{
    result = close_it(OPAQUE(&hooks));
}
APART int open_it(const struct hooks *table)
{
    return table->open(4);
}
// null_tail_call: call | ?table->open
BUG(null_tail_call)
{
    result = open_it(OPAQUE(&hooks)) + 1;
}

APART int per_page(int words, int pages)
{
    return words / pages;
}
APART int density(const struct book *book)
{
    return per_page(900, book->pages) + 1;
}
// divisor: divide | pages <- book->pages | x86_64 i386 s390x
BUG(divisor)
{
    result = density(OPAQUE(&novel));
}

APART void count_one(long *counter)
{
    __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}
APART long count_birth(struct book *book)
{
    count_one(&book->author->born);
    return book->pages;
}
// atomic: read write | ?counter <- book->author
BUG(atomic)
{
    result = count_birth(OPAQUE(&novel));
}

struct found {
    long count;
    struct book *first;
};
APART struct found search(long ticket)
{
    return (struct found){ticket, OPAQUE((struct book *)0)};
}
// second_result: read | ?hit.first <- ?search().first
BUG(second_result)
{
    struct found hit = search(OPAQUE(2L));
    result = hit.first->pages + hit.count;
}

APART long replace(struct shelf *from)
{
    struct book *old = from->lent;
    from->lent = OPAQUE(&atlas);
    return old->pages;
}
// since_replaced: read | old <- from->lent (earlier)
BUG(since_replaced)
{
    result = replace(OPAQUE(&shelf));
}

/* Look-alikes, in each of which a wrong step is near at hand. */

APART void restock(struct shelf *from)
{
    from->lent = OPAQUE(&atlas);
}
APART long refill(struct shelf *from, long wants_lent)
{
    const struct book *pick;
    if (wants_lent) {
        pick = from->lent;
        restock(from);
    } else {
        pick = from->kept;
    }
    return pick->pages + from->width;
}
// changed_after_the_load: read | pick <- ?from->lent (earlier)
BUG(changed_after_the_load)
{
    result = refill(OPAQUE(&shelf), OPAQUE(1L));
}

// both_are_null: read | pick <- ?from->lent
BUG(both_are_null)
{
    result = either(OPAQUE(&shelf), OPAQUE(1L));
}

APART void look_up(struct book **answer, long ticket)
{
    if (ticket)
        *answer = OPAQUE((struct book *)0);
    noise(1);
}
APART long with_default(const struct shelf *from)
{
    struct book *choice = from->kept;
    look_up(&choice, 1);
    return choice->pages;
}
// set_by_a_callee: read | choice
BUG(set_by_a_callee)
{
    result = with_default(OPAQUE(&shelf));
}

APART long last_pages(const struct book *first)
{
    const struct book *each = first;
    for (long left = OPAQUE(2L); left; left--)
        each = each->sequel;
    return each->pages;
}
// end_of_a_list: read | ?each <- ?each->sequel (earlier)
BUG(end_of_a_list)
{
    novel.sequel = &atlas;
    result = last_pages(OPAQUE(&novel));
}

union cell {
    struct book *book;
    struct author *author;
    long number;
};
struct entry {
    long tag;
    union cell value;
};
static struct entry entry;
APART long born_in(const struct entry *item)
{
    return item->value.author->born + 1;
}
// in_a_union: read | item->value
BUG(in_a_union)
{
    result = born_in(OPAQUE(&entry));
}

struct link {
    struct link *next;
};
struct linked_book {
    struct link link;
    struct book *book;
};
static struct linked_book linked;
APART long pages_by_link(const struct link *link)
{
    return ((const struct linked_book *)link)->book->pages + 1;
}
// cast_to_a_larger_struct: read |
BUG(cast_to_a_larger_struct)
{
    result = pages_by_link(OPAQUE(&linked.link));
}

APART long (*choose(void))(const struct author *, long)
{
    return OPAQUE(&swap_and_go);
}
APART long through_a_pointer(const struct book *book)
{
    return choose()(book->editor, (long)book->author) + 1;
}
// tail_call_behind_a_pointer: read | person <- ?who <- ?book->editor
BUG(tail_call_behind_a_pointer)
{
    result = through_a_pointer(OPAQUE(&novel));
}

APART void spill(char *text, long length)
{
    while (length--)
        *(volatile char *)text++ = 'x';
}
APART long overrun(long ticket)
{
    struct {
        char label[8];
        struct book *book;
    } note;
    note.book = borrow(ticket);
    spill(note.label, sizeof note);
    return note.book->pages;
}
// overwritten_by_text: read | note.book
BUG(overwritten_by_text)
{
    result = overrun(OPAQUE(3L));
}

#if __STDC_HOSTED__
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

APART long name_length(const struct author *person)
{
    return (long)strlen(person->name) + person->born;
}
// in_strlen: read | person->name
BUG(in_strlen)
{
    result = name_length(OPAQUE(&translator));
}

struct copy {
    size_t size;
    char *to;
    const char *from;
};
static struct copy copy;
APART long do_copy(const struct copy *job)
{
    memcpy(job->to, job->from, job->size);
    return (long)job->size;
}
// memcpy_source: read | job->from
BUG(memcpy_source)
{
    copy = (struct copy){100, malloc(100), NULL};
    result = do_copy(OPAQUE(&copy));
}
// memcpy_destination: write | job->to
BUG(memcpy_destination)
{
    copy = (struct copy){13, NULL, "thirteen bytes"};
    result = do_copy(OPAQUE(&copy));
}

APART long extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot[1];
}
// from_the_c_library: read | ?dot <- strrchr()
BUG(from_the_c_library)
{
    result = extension(OPAQUE(&"README"[0]));
}

__thread struct book *open_book;
APART long open_pages(void)
{
    return open_book->pages + 1;
}
// thread_local: read | open_book
BUG(thread_local)
{
    result = open_pages();
}

/* Bad addresses of each kind. */

BUG(past_a_mapping)
{
    size_t page = (size_t)getpagesize();
    char *start = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(start + page, page);
    spill(start, (long)page + 1);
}

static void *wait_for_ever(void *unused)
{
    while (pause())
        continue;
    return unused;
}
BUG(guard_page)
{
    pthread_t thread;
    pthread_attr_t attributes;
    void *stack;
    size_t size;
    pthread_create(&thread, NULL, wait_for_ever, NULL);
    pthread_getattr_np(thread, &attributes);
    pthread_attr_getstack(&attributes, &stack, &size);
    spill((char *)stack - 16, 1);
}

BUG(constant)
{
    spill((char *)OPAQUE(&"constant"[0]), 1);
}
BUG(own_code)
{
    spill((char *)OPAQUE(&noise), 1);
}
BUG(poisoned)
{
    memset(&novel, 0xa5, sizeof novel);
    result = age_of(OPAQUE(&novel));
}
#endif
