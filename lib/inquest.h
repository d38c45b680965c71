/* libinquest: reads Linux core dumps, unwinds their threads and names the frames.
 *
 * The library keeps no global state, and never prints or exits. A session, with all that was
 * opened through it, belongs to one thread at a time. Unless a function says otherwise, what it
 * returns lives until inquest_close(). Strings come from the core and its files as they are: they
 * are untrusted, and need not be UTF-8. */
#ifndef INQUEST_H
#define INQUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define INQUEST_VERSION "0.1.0"

/* Errors */

enum inquest_error_kind {
    INQUEST_ERROR_SYSTEM = 1,  /* a failed read or write, or no memory */
    INQUEST_ERROR_NOT_A_CORE,  /* the message says what it is instead */
    INQUEST_ERROR_UNSUPPORTED, /* a dump of another system or architecture */
    INQUEST_ERROR_DAMAGED,     /* too little is left to report on */
    INQUEST_ERROR_LIMIT,
};

struct inquest_error {
    enum inquest_error_kind kind;
    char message[512];
};

/* Sessions: where to find programs and debug files, and what has been learnt from them */

enum inquest_artifact { INQUEST_ARTIFACT_EXECUTABLE, INQUEST_ARTIFACT_DEBUG_INFO };

/* Every field is optional. The strings must outlive the session. */
struct inquest_options {
    const char *sysroot; /* the crashed system's root; no file outside it and `search` is used */
    const char *executable;
    const char *const *search; /* folders of binaries and debug files; ends with NULL */
    const char *cache;  /* a private folder in which to keep names between runs; made if need be */
    bool all_registers; /* keep floating-point and vector registers too */

    void *context; /* passed to the callbacks */
    /* Asked for a file that is nowhere else. Returns a descriptor to take over, or -1. */
    int (*fetch)(void *context, enum inquest_artifact artifact, const char *build_id);
    /* Asked before a binary or debug file is opened. False leaves it out, with a warning. */
    bool (*allow_file)(void *context, const char *path);
    /* Told which file is being parsed, and NULL after: a supervisor learns what to blame. */
    void (*parsing_file)(void *context, const char *path);
    /* Told how far a compressed or piped core has been read, in uncompressed bytes. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
};

struct inquest_session;

struct inquest_session *inquest_session_create(const struct inquest_options *options,
                                               struct inquest_error *error);
/* Has `trace` called, with the options' context, with a sentence for each place where a binary or
 * debug file is sought, and what came of it. The text may come from a core, so escape it. NULL
 * turns it off. */
void inquest_session_trace_files(struct inquest_session *session,
                                 void (*trace)(void *context, const char *message));
/* Has `progress` called, with the options' context and on the calling thread, while a compressed
 * section of a debug file is inflated. The numbers are bytes, and are equal in the last call. */
void inquest_session_watch_inflation(struct inquest_session *session,
                                     void (*progress)(void *context, uint64_t done,
                                                      uint64_t total));
/* Has the crashed system's files opened by `open_file`, with the options' context, and not by their
 * paths: for a container's, say. It returns a descriptor to take over, or -1 with errno set. The
 * path may come from a core. Search folders are still read directly. Call it before opening a
 * process. */
void inquest_session_redirect_files(struct inquest_session *session,
                                    int (*open_file)(void *context, const char *path));
/* Says that inquest_frame_variables() will be called on processes that are opened from now on. They
 * then keep their floating-point and vector registers, which may hold variables. */
void inquest_session_expect_values(struct inquest_session *session);
/* Has `allow` called, with the options' context, with a module's path before its variables are
 * read, and with NULL after: a supervisor learns that a crash need cost only those. False leaves
 * them out, with a warning. */
void inquest_session_guard_values(struct inquest_session *session,
                                  bool (*allow)(void *context, const char *module));
/* A binary or debug file that has been taken out of an archive, into part of a larger file. */
struct inquest_packed_file {
    const char *path;     /* for people, such as "app.deb:data.tar.xz:./usr/bin/app" */
    const char *name;     /* by which it is found if there is no build-id to go by */
    const char *build_id; /* hex; NULL if it has none */
    int fd;
    uint64_t offset, size; /* the offset is a multiple of the page size */
    uint64_t digest;       /* any hash of its bytes but 0, which tells it from other files */
    int64_t modified;      /* in seconds since 1970 */
};

/* Makes it a candidate, as a file in a search folder is. Add it before a core that needs it is
 * opened. The strings and the descriptor must outlive the session. False when out of memory. */
bool inquest_session_add_file(struct inquest_session *session,
                              const struct inquest_packed_file *file);
/* The index of a large debug file makes any address in it quick to name. The inquest command makes
 * them, and a session uses those in its `cache`. This has it use those in another folder, whose
 * owner it trusts. The descriptor must outlive the session. */
void inquest_session_use_indexes(struct inquest_session *session, int folder);
/* A large debug file that a session has needed, and that has no index or a damaged one. */
struct inquest_unindexed_file {
    const char *path;     /* for people */
    const char *build_id; /* hex; NULL if it has none */
    int fd;               /* it stays the session's */
};
/* Visits those that no earlier call has visited. */
void inquest_session_visit_unindexed(struct inquest_session *session,
                                     void (*visit)(void *context,
                                                   const struct inquest_unindexed_file *file),
                                     void *context);
/* Writes the cache, as destroying the session does: for a program that is about to exit. */
void inquest_session_save(struct inquest_session *session);
/* Close its processes first. */
void inquest_session_destroy(struct inquest_session *session);

/* Has memory run out in any call on the session or its processes? Ask after the last one: if so,
 * answers may have been incomplete. From then on cores fail to open, stacks and verdicts are NULL,
 * addresses have no names, the only warning is "out-of-memory", and the cache is not written. */
bool inquest_out_of_memory(const struct inquest_session *session);

/* Opens a source file that a location names, if it is under the working folder, the sysroot or a
 * search folder. It goes by the path alone, unlike inquest_open_compiled_source(). Returns a
 * descriptor for the caller to close, or -1. */
int inquest_open_source(struct inquest_session *session, const char *path);

/* Opening a core: plain, compressed, or inside an Apport crash file */

struct inquest_process;

/* A core that is not a file of its own, such as a member of an archive. */
struct inquest_reader {
    void *context;
    ssize_t (*read)(void *context, void *buffer, size_t size); /* as read(2) */
    bool (*rewind)(void *context); /* optional; without it, a large core spills to disk */
};

struct inquest_process *inquest_open(struct inquest_session *session, const char *path,
                                     struct inquest_error *error);
/* Reads a file or a pipe. The descriptor stays the caller's. */
struct inquest_process *inquest_open_fd(struct inquest_session *session, int fd,
                                        struct inquest_error *error);
struct inquest_process *inquest_open_reader(struct inquest_session *session,
                                            const struct inquest_reader *reader,
                                            struct inquest_error *error);

/* A process whose threads the caller holds stopped with ptrace. It must stay so until the analysis
 * is over. If `signal_pending`, the first thread is stopped at the delivery of a fatal signal. */
struct inquest_process *inquest_open_stopped(struct inquest_session *session, pid_t pid,
                                             const pid_t *threads, size_t thread_count,
                                             bool signal_pending, struct inquest_error *error);
/* For such a process, before its verdict is asked for: its first thread has found a fault, though
 * no signal came. `printed` is a sanitizer's report of that; or empty, for a runtime that is
 * exiting after a panic. The cause stays "none" if the thread's stack then shows no such ending. */
void inquest_set_finding(struct inquest_process *process, const char *printed);
/* A process that goes on running, for inquest_test() and inquest_read_memory() only. It has the one
 * thread `tid`, with no registers. The caller must be allowed to read its memory. */
struct inquest_process *inquest_open_running(struct inquest_session *session, pid_t pid, pid_t tid,
                                             struct inquest_error *error);
void inquest_close(struct inquest_process *process);

/* The process */

struct inquest_signal {
    int number;            /* 0 if there was none */
    const char *name;      /* "SIGSEGV"; NULL for an unknown number */
    const char *code_name; /* "SEGV_MAPERR"; NULL if unknown */
    bool has_address, has_sender;
    uint64_t address; /* only for a fault that the kernel raised */
    int32_t sender_pid;
    uint32_t sender_uid;
};

struct inquest_info {
    char id[33]; /* names this one crash, however the core is packed */
    const char *arch;
    bool big_endian;
    int32_t pid;  /* 0 if unknown */
    uint32_t uid; /* UINT32_MAX if unknown */
    /* Each is NULL if unknown. The kernel cuts the name at 15 bytes and the command line at 79. */
    const char *name, *executable, *command_line;
    struct inquest_signal signal;
    size_t thread_count;
};

const struct inquest_info *inquest_info(struct inquest_process *process);

/* Was it started with more privilege than its user has: setuid, setgid or with file capabilities?
 */
bool inquest_is_privileged(struct inquest_process *process);

/* For a core inside an Apport crash file: the first line of a short field, such as "Date" or
 * "Package". Else NULL. */
const char *inquest_apport_field(struct inquest_process *process, const char *key);

/* Copies memory from the core, or from the file behind it. Returns how many bytes were there. */
size_t inquest_read_memory(struct inquest_process *process, uint64_t address, void *buffer,
                           size_t size);

struct inquest_warning {
    const char *code, *message;
};

/* Analysis adds to the list, so ask last. The list lives until the next call on the process. */
const struct inquest_warning *inquest_warnings(struct inquest_process *process, size_t *count);

/* Threads, by index from 0 to thread_count - 1. The one that got the fatal signal comes first, and
 * is marked `crashed`. The verdict tells if the first fault was in another. */

struct inquest_thread {
    int32_t tid;
    bool crashed;
    uint64_t pc, sp;
};

struct inquest_register {
    char name[16];
    uint8_t size;
    uint8_t bytes[32]; /* most significant first */
};

struct inquest_thread inquest_thread(struct inquest_process *process, size_t thread);
/* NULL if unknown, as it is in a core: only /proc has the names. */
const char *inquest_thread_name(struct inquest_process *process, size_t thread);
/* Was it running Python code with CPython's global interpreter lock held? */
bool inquest_thread_holds_gil(struct inquest_process *process, size_t thread);
void inquest_each_register(struct inquest_process *process, size_t thread,
                           void (*visit)(void *context, const struct inquest_register *reg),
                           void *context);

/* Modules: the program, its libraries and the vDSO */

enum inquest_module_status {
    INQUEST_MODULE_NOT_NEEDED, /* no name has been asked of it */
    INQUEST_MODULE_MISSING,
    INQUEST_MODULE_MISMATCH, /* only another build was found */
    INQUEST_MODULE_STRIPPED, /* exported names at most */
    INQUEST_MODULE_SYMBOLS,
    INQUEST_MODULE_DEBUG_INFO,
};

struct inquest_module {
    const char *path;
    const char *build_id; /* hex; NULL if unknown */
    const char *package;  /* the JSON text of .note.package, or NULL */
    uint64_t start, end;
    bool deleted; /* unlinked or replaced while the process ran */
    enum inquest_module_status status;
    const char *matched_by; /* what vouches for its file: "build-id", "bytes", "layout" or NULL */
};

/* By address; NULL past the last. */
const struct inquest_module *inquest_module(struct inquest_process *process, size_t index);
const struct inquest_module *inquest_module_at(struct inquest_process *process, uint64_t address);
/* The module that a warning is about, by its index in inquest_warnings(); NULL if it is of none. */
const struct inquest_module *inquest_warning_module(struct inquest_process *process, size_t index);
const char *inquest_module_status_name(enum inquest_module_status status);

/* Unwinding */

/* How a frame was found. Those from LINK_REGISTER to FRAME_POINTER are inferred, and SCAN is a
 * guess. */
enum inquest_trust {
    INQUEST_TRUST_CONTEXT,
    INQUEST_TRUST_CFI,
    INQUEST_TRUST_EXIDX,
    INQUEST_TRUST_SIGNAL_FRAME,
    INQUEST_TRUST_LINK_REGISTER,
    INQUEST_TRUST_CODE_ANALYSIS,
    INQUEST_TRUST_FRAME_POINTER,
    INQUEST_TRUST_SCAN,
};

struct inquest_frame {
    uint64_t pc, sp;
    /* The address to symbolise: inside the call for a return address, else the pc itself. */
    uint64_t lookup_address;
    enum inquest_trust trust;
    bool signal_trampoline;
    bool not_code;    /* nothing executable is there, or a return address follows no call */
    bool after_guess; /* reached through a scanned frame, so no surer than that one */
};

enum inquest_step {
    INQUEST_STEP_FRAME = 1,
    INQUEST_STEP_OUTERMOST = 0,
    INQUEST_STEP_NO_UNWIND_INFO = -1,
    INQUEST_STEP_BAD_VERSION = -2, /* of the unwind information */
    INQUEST_STEP_INVALID_PC = -3,
    INQUEST_STEP_BAD_FRAME = -4,
    INQUEST_STEP_MEMORY_MISSING = -5,
    INQUEST_STEP_LIMIT = -6,
};

struct inquest_cursor;

/* Starts at the thread's innermost frame. NULL when out of memory. */
struct inquest_cursor *inquest_cursor_create(struct inquest_process *process, size_t thread);
void inquest_cursor_destroy(struct inquest_cursor *cursor);
/* Moves to the caller. Unless the result is positive, the cursor stays where it was. */
enum inquest_step inquest_step(struct inquest_cursor *cursor);
struct inquest_frame inquest_cursor_frame(const struct inquest_cursor *cursor);
/* `number` is the architecture's DWARF number. False if the value is lost in this frame. */
bool inquest_cursor_register(const struct inquest_cursor *cursor, unsigned number, uint64_t *value);

/* A whole walk. A very deep one keeps both ends: `folded` frames are left out before `fold_at`. */
struct inquest_stack {
    const struct inquest_frame *frames; /* innermost first */
    size_t count;
    size_t fold_at;
    uint64_t folded;
    unsigned cycle; /* the folded frames repeat with this period; 0 if they do not */
    enum inquest_step end;
};

/* NULL when out of memory. */
const struct inquest_stack *inquest_stack(struct inquest_process *process, size_t thread);

const char *inquest_trust_name(enum inquest_trust trust);
const char *inquest_step_name(enum inquest_step step);

/* Symbols */

struct inquest_location {
    const char *function; /* demangled; NULL if unknown */
    const char *file;     /* NULL if unknown */
    unsigned line;        /* 0 if unknown */
    bool inlined;         /* into the next location */
};

/* Innermost first. There is always at least one, if only an empty one. Where functions have been
 * folded into one piece of code, they are those of any one: inquest_name_frame() tells more. */
const struct inquest_location *inquest_symbolize(struct inquest_process *process, uint64_t address,
                                                 size_t *count);

struct inquest_names {
    const struct inquest_location *locations; /* as from inquest_symbolize() */
    size_t count;
    bool is_folded; /* several functions share this code, so the answer depends on the callers */
    /* NULL, unless nothing shows which of them was called. Then the locations are those of one, and
     * this lists others, ending with NULL. */
    const char *const *same_code_as;
};

/* Names `frames[0]`. The rest of the `count` frames are its callers, innermost first. */
struct inquest_names inquest_name_frame(struct inquest_process *process,
                                        const struct inquest_frame *frames, size_t count);

/* Later releases may add kinds. */
enum inquest_frame_kind {
    INQUEST_FRAME_MACHINE, /* a function with a frame of its own on the stack */
    INQUEST_FRAME_INLINED, /* a call that was inlined into the next frame */
    /* A function that ended in a jump to its callee, or a call inlined into one. It has no
       registers. */
    INQUEST_FRAME_TAIL_CALL,
    INQUEST_FRAME_RUNTIME, /* a function of a program that a managed runtime runs */
};

#define INQUEST_NO_THREAD (~0u)

/* A frame as a person sees it. Later releases may add fields at the end. */
struct inquest_named_frame {
    enum inquest_frame_kind kind;
    unsigned thread; /* INQUEST_NO_THREAD in a goroutine: its frames give no registers or values */
    /* The frame of inquest_stack() that holds it, and gives it its pc and trust. */
    const struct inquest_frame *machine;
    const struct inquest_location *location; /* never NULL, but may be empty */
    const char *const *same_code_as;         /* as in struct inquest_names */
    /* The one with its code, or NULL. A tail call's need not be that of `machine`, its caller. */
    const struct inquest_module *module;
    uint64_t jump;       /* of a tail call: an address within its jump instruction */
    const char *runtime; /* of that kind: "python", "java" or "javascript" */
    bool is_internal;    /* in a managed runtime or its standard library, not in the program */
    bool is_inferred;    /* the runtime has no record for this very pc, so a nearby one was used */
    bool is_order_inferred; /* its location is sure, but another machine frame may hold it */
};

/* Innermost first. NULL past the last, and when out of memory. */
const struct inquest_named_frame *inquest_named_frame(struct inquest_process *process,
                                                      size_t thread, size_t index);

/* The goroutines of a Go program that have one state and one stack. Later releases may add fields
 * at the end. */
struct inquest_goroutine {
    uint64_t id;       /* the lowest of theirs */
    const char *state; /* as in Go's tracebacks: "running", "chan receive" */
    uint64_t count;
    const struct inquest_stack *stack;
    const struct inquest_named_frame *frames; /* innermost first */
    size_t frame_count;
};

/* By id. NULL past the last, and when out of memory. */
const struct inquest_goroutine *inquest_goroutine(struct inquest_process *process, size_t index);

/* A register's contents, in the process's byte order. */
struct inquest_value {
    uint8_t size; /* less than the register's, if only its low part has survived */
    uint8_t bytes[64];
};

/* A register as it was in the frame, by its DWARF number. False if a callee may have changed it, or
 * the frame is a guess. Floating-point and vector registers need the option `all_registers`. */
bool inquest_frame_register(struct inquest_process *process,
                            const struct inquest_named_frame *frame, unsigned number,
                            struct inquest_value *value);
/* DWARF's canonical frame address. False if only a guess would give it. */
bool inquest_frame_cfa(struct inquest_process *process, const struct inquest_named_frame *frame,
                       uint64_t *cfa);

/* A variable, or a part of one. Any text may be NULL but the name and the type. Later releases may
 * add fields at the end. */
struct inquest_variable {
    const char *name; /* "[0]" for an element, "*" for what a pointer points to */
    const char *type;
    const char *value;          /* "3", "0x55d0c2a0", "true", "RED", "0.1" */
    const char *text;           /* a string's contents */
    const char *symbol;         /* the function that it points to */
    const char *missing;        /* why it has no value, such as "optimized-out" */
    const char *target_missing; /* why what it points to is not shown, such as "bad-address" */
    const struct inquest_variable *members; /* the first member or element */
    const struct inquest_variable *next;    /* in its frame, or among its owner's members */
    uint64_t length;                        /* of an array, container or counted string */
    bool has_length, is_argument, is_base;
    bool is_internal;  /* a container's own pointer or count, rather than something that it holds */
    bool is_truncated; /* it has more text or members than are given */
};

/* The frame's first variable, or NULL: arguments, then locals, innermost scope first. A value that
 * may have been overwritten is missing. After very many, a warning says that there are no more. */
const struct inquest_variable *inquest_frame_variables(struct inquest_process *process,
                                                       const struct inquest_named_frame *frame);

/* Unwinds every thread and names its frames. It changes no answer, but is quicker than asking for
 * them one by one: until it returns, other threads inflate compressed debug files. */
void inquest_symbolize_stacks(struct inquest_process *process);

struct inquest_symbol {
    const char *name; /* demangled */
    uint64_t address, size;
};

/* The function or variable whose bytes hold the address. */
bool inquest_symbol_at(struct inquest_process *process, uint64_t address,
                       struct inquest_symbol *symbol);
/* Visits each function or variable of this name in any module, and returns how many there are.
 * The name may be mangled, or demangled with or without its parameters. */
size_t inquest_each_symbol(struct inquest_process *process, const char *name,
                           void (*visit)(void *context, const struct inquest_symbol *symbol),
                           void *context);

/* A global, static or thread-local variable. Later releases may add fields at the end. */
struct inquest_global {
    const char *name; /* with its namespaces, class or function */
    const struct inquest_variable *variable;
    const struct inquest_module *module; /* that defines it */
    uint64_t address;                    /* 0 if it has none, as a constant need not */
    const char *file;                    /* where it is declared; NULL if unknown */
    unsigned line;
    bool is_thread_local; /* then there is one of these for each thread */
    size_t thread;
    const struct inquest_global *next;
};

/* The first of those that debug information knows by this name, or NULL. Outer namespaces may be
 * left out of the name. */
const struct inquest_global *inquest_find_globals(struct inquest_process *process,
                                                  const char *name);
/* The one whose symbol holds the address. NULL if no debug information describes it, or it is a
 * library's and out of use, since the program has its own copy. */
const struct inquest_global *inquest_global_at(struct inquest_process *process, uint64_t address);

/* Functions */

struct inquest_result_part {
    char name[8];          /* of a register: "xmm0" */
    unsigned number;       /* its DWARF number */
    uint32_t offset, size; /* the bytes of the result that it holds */
};

/* Where the architecture's calling convention puts a function's result. It is unknown for a
 * function that an optimiser was free to give another convention. */
struct inquest_result {
    enum {
        INQUEST_RESULT_UNKNOWN,
        INQUEST_RESULT_NONE,
        INQUEST_RESULT_REGISTERS,
        INQUEST_RESULT_MEMORY, /* which the caller provides */
    } kind;
    size_t part_count;
    struct inquest_result_part parts[8];
    const char *address_passed_in;   /* of that memory: a register's name, or NULL for the stack */
    const char *address_returned_in; /* NULL if it does not come back */
};

struct inquest_function {
    const char *prototype; /* "struct item *find_item(const char *name)" */
    struct inquest_result result;
};

/* The function whose code holds the address. False if no debug information gives its types. */
bool inquest_function_at(struct inquest_process *process, uint64_t address,
                         struct inquest_function *function);

/* The verdict */

/* A thread that waits for a pthread mutex that another holds. */
struct inquest_wait {
    int32_t tid, owner;
    uint64_t mutex;
};

/* A stack of an earlier moment, which the program or a sanitizer recorded. */
struct inquest_recorded_stack {
    const char *role;  /* "allocated", "freed", "raced" and so on; later releases may add more */
    const char *label; /* for people: "Freed by thread T1" */
    const struct inquest_frame *frames; /* innermost first, for inquest_name_frame(); with no sp */
    size_t count;
};

/* Something that held the bad value: a variable, a member, an element, or a call's result. */
struct inquest_trail_step {
    const char *function;
    const char *expression; /* as it would be written in that function */
    const char *file;       /* NULL if unknown */
    unsigned line;          /* 0 if unknown */
    bool earlier;           /* the core does not show that it still holds the value */
    bool is_index;          /* rather than a pointer or a divisor */
    bool is_zero;
};

/* What the faulting instruction did. A text that is not known is NULL. Later releases may add
 * fields at the end. */
struct inquest_fault {
    const char *access; /* "read", "write", "call" or "divide" */
    unsigned size;      /* in bytes; 0 if unknown */
    bool has_address;
    uint64_t address;         /* exact, even where the signal gives none, or only its page */
    const char *address_kind; /* "null", "past-mapping", "poison" and so on */
    const char *instruction;
    const char *operand;       /* that was bad: "base", "index", "divisor" or "destination" */
    const char *register_name; /* that held it */
    const char *target;        /* what was to be read or written, such as "goods->price" */
    const char *called;        /* the function that the trail's first step was passed to */
    /* From the faulting function back to where the value came from. */
    const struct inquest_trail_step *trail;
    size_t trail_count;
};

struct inquest_verdict {
    const char *cause;   /* "null-dereference"; the general one where the evidence is unsure */
    const char *summary; /* a sentence or two */
    const char *message; /* the program's last words, or NULL */
    const char *detail;  /* the part of those that names the bug, such as an assertion; or NULL */
    /* If handlers ran between the first fault and the end: that fault, and how many signal frames
     * lie above the frame that it struck. There are none if the handler has returned. */
    struct inquest_signal first_signal;
    unsigned handler_depth;
    const struct inquest_wait *deadlock; /* cycle after cycle, each in the order of its waits */
    size_t deadlock_count;
    size_t thread; /* that of the first fault; not 0 if another thread then ended the process */
    const char
        *location; /* "FILE:LINE" or "FILE:LINE:COLUMN", as the last words give it; or NULL */
    /* The frames that threw the exception, or raised the panic, are no longer on the stack. */
    bool throw_site_gone;
    const struct inquest_recorded_stack *stacks;
    size_t stack_count;
    /* How many of that thread's named frames, from the innermost, are only how the program died: up
     * to its own fatal(), say. It is 0 if no function of the program's own is such. */
    size_t dying_frames;
    const struct inquest_fault *fault; /* NULL unless an instruction is shown to have faulted */
    /* Where an uncaught exception was created, if that is not where it was last thrown; or NULL. */
    const struct inquest_location *error_origin;
};

/* NULL when out of memory. */
const struct inquest_verdict *inquest_verdict(struct inquest_process *process);

/* Tests */

#define INQUEST_EXPECTED_DEATH_TEST "death test"
#define INQUEST_EXPECTED_PROBE "configure probe"

/* Later releases may add fields at the end. */
struct inquest_test {
    const char *name; /* as its framework writes it; NULL if none was running, or it is unsure */
    const char *expected;       /* why a crash is no fault, as one of the texts above; or NULL */
    int64_t start_milliseconds; /* since 1970; 0 if unknown */
    bool is_inherited;          /* the test ran in another process, which started this one */
    bool is_setup;              /* its fixtures were being set up; only pytest tells */
};

/* The test of googletest, pytest, Rust or Go that a thread was working for. NULL when out of
 * memory. */
const struct inquest_test *inquest_test(struct inquest_process *process, size_t thread);
/* The name of a goroutine's test, or NULL. */
const char *inquest_goroutine_test(struct inquest_process *process, uint64_t id);

/* Naming with no core */

/* Names the code at `offset` from the start of a module, if its files are to be found by build-id,
 * or at `path`. Returns how good they are; `locations` is set unless that is MISSING, and lives as
 * long as the session. */
enum inquest_module_status
inquest_symbolize_build(struct inquest_session *session, const char *path, const char *build_id,
                        uint64_t offset, const struct inquest_location **locations, size_t *count);

/* A frame's `lookup_address`, as an offset from the start of its module. */
struct inquest_place {
    const char *path, *build_id; /* the module's; with no build-id, only a file that the session has
                                    used will do */
    uint64_t offset;
};

struct inquest_build_names {
    enum inquest_module_status status; /* if MISSING, nothing else is set */
    struct inquest_names names;
    const char *lacking; /* a warning that a .dwo, .dwp or dwz file would add to them; or NULL */
};

/* As inquest_name_frame(), for `places[0]`. What it returns lives as long as the session. */
struct inquest_build_names inquest_name_place(struct inquest_session *session,
                                              const struct inquest_place *places, size_t count);

/* Visits the tail calls between a frame, `places[0]`, and its caller, innermost first. `modules`
 * are all of the process's, the program first; their offsets are ignored. */
void inquest_each_tail_call(struct inquest_session *session, const struct inquest_place places[2],
                            const struct inquest_place *modules, size_t module_count,
                            void (*visit)(void *context, const struct inquest_place *jump,
                                          const struct inquest_location *location),
                            void *context);

/* As a named frame's `is_internal`, for one of the locations that inquest_name_place() gave, by its
 * index. It knows Go's code only. */
bool inquest_place_is_internal(struct inquest_session *session, const struct inquest_place *place,
                               size_t index);

/* A crash as a report records it: registers and stack, but no memory. */
struct inquest_record {
    const char *arch;
    bool big_endian;
    struct inquest_signal signal;         /* goes by its names, not its number */
    const struct inquest_module *modules; /* only the path, build-id, start and end count */
    size_t module_count;
    /* From the one that the signal struck. Only the pc and the trust count. */
    const struct inquest_frame *frames;
    size_t frame_count;
    const struct inquest_fault *fault; /* what the core showed of it; may be NULL */
    const char *summary;               /* what was said of it with no trail */
    void *context;                     /* passed to the callbacks */
    /* A register of the first frame, by the name that inquest_each_register() gives it. */
    bool (*read_register)(void *context, const char *name, uint64_t *value);
};

/* Follows the bad value as far as the code and the registers show. If an instruction is shown to
 * have faulted, `visit` is lent the fault and a new summary. */
void inquest_explain_record(struct inquest_session *session, const struct inquest_record *record,
                            void (*visit)(void *context, const struct inquest_fault *fault,
                                          const char *summary));

/* What shows a source file to be the one that was compiled, weakest first. */
enum inquest_source_evidence {
    INQUEST_SOURCE_NONE,
    INQUEST_SOURCE_LINES,         /* it agrees with the line table, but is newer or has moved */
    INQUEST_SOURCE_LINES_AND_AGE, /* and is at its path and no newer than the binary, or its copy */
    INQUEST_SOURCE_CHECKSUM,      /* the only proof */
};

/* As inquest_open_source(), for the file and line of a location at this place; but only a file for
 * which there is some evidence. */
int inquest_open_compiled_source(struct inquest_session *session, const struct inquest_place *place,
                                 const char *file, unsigned line,
                                 enum inquest_source_evidence *evidence);

/* Slim cores */

/* Writes a core of the notes, the live stacks without the environment, what a debugger needs to
 * find libraries and threads, and all that has been read so far: so analyse first. `write` returns
 * false, with errno set, to give up. */
bool inquest_write_slim(struct inquest_process *process,
                        bool (*write)(void *context, const void *data, size_t size), void *context,
                        struct inquest_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
