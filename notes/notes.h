/* What a core's notes say, as plain structs. */
#pragma once

#include "notes/layout.h"
#include "notes/note.h"

enum { NOTES_MAX_THREADS = 1 << 20, AUXV_KEPT = 64 };
/* How many bytes AT_RANDOM points to. They lie near the top of the main stack. */
enum { RANDOM_SIZE = 16 };

/* A slim core has the id of its original in this note, since its other notes can differ. */
#define NOTE_OWNER_INQUEST "inquest"
enum { NT_INQUEST_ID = 0x696e7101, ID_SIZE = 16 };
/* And in this one the test that was running: two texts, each padded with zeros. */
enum { NT_INQUEST_TEST = 0x696e7102, TEST_EXPECTED_SIZE = 32 };
enum { MAX_TEST_NAME = 1024, TEST_NAME_SIZE = MAX_TEST_NAME + 4 };

struct signal_note {
    int number, code;
    /* These overlap in siginfo_t: `code` says which holds. */
    uint64_t address;
    int32_t sender_pid;
    uint32_t sender_uid;
};

struct register_note {
    struct register_note *next;
    const struct register_set *set;
    uint8_t bytes[];
};

struct thread_note {
    int32_t tid;
    char name[16]; /* empty in a core */
    int current_signal;
    uint64_t blocked_signals;  /* bit N - 1 for signal N; 0 where the writer leaves it out */
    struct signal_note signal; /* number 0 if there was no SIGINFO */
    struct register_note *sets;
    uint8_t general[GENERAL_REGISTERS_MAX_SIZE];
};

struct process_note {
    bool present;
    int32_t pid;
    uint32_t uid;
    char name[16 + 1];
    char arguments[80 + 1];
};

struct file_mapping {
    uint64_t start, end, offset;
    const char *path;
};

/* The offset in the file of an address in the mapping. */
static inline uint64_t file_mapping_offset(const struct file_mapping *file, uint64_t address)
{
    return file->offset + (address - file->start);
}

struct notes {
    const struct note_layout *layout;
    bool keep_all_registers;

    struct process_note process;
    uint64_t auxv[AUXV_KEPT]; /* by AT_ type; 0 if absent */
    struct thread_note *threads;
    size_t thread_count, thread_capacity;
    struct file_mapping *files; /* by address */
    size_t file_count;
    char *paths;
    bool has_original_id;
    uint8_t original_id[ID_SIZE];
    struct test_note {
        bool is_present;
        char name[TEST_NAME_SIZE], expected[TEST_EXPECTED_SIZE];
    } test;
    size_t damaged_count;
    bool skipping_thread; /* the last PRSTATUS was damaged, so the notes after it have no owner */
};

enum notes_status { NOTES_OK, NOTES_NO_MEMORY, NOTES_TOO_MANY_THREADS };

/* Takes in one note, copying what it keeps. Unknown notes are skipped; damaged ones are counted. */
enum notes_status notes_add(struct notes *notes, const struct note *note);
void notes_deinit(struct notes *notes);

/* NULL if the thread has no such note. */
const uint8_t *thread_note_set(const struct thread_note *thread, uint32_t type);

/* Reads a SIGINFO note, or the same structure in a signal frame. */
struct signal_note signal_note_parse(struct bytes body);
