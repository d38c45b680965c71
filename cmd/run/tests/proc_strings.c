#include "cmd/run/tests/proc_strings.h"

#include "lib/base/cleanup.h"
#include "lib/process/proc.h"

#include <string.h>

struct proc_strings proc_strings_read(pid_t pid, const char *file)
{
    AUTO_FILE FILE *in = proc_open(pid, file);
    struct proc_strings strings = {0};
    size_t size = 0;
    FILE *out = in ? open_memstream(&strings.text, &size) : NULL;
    char part[BUFSIZ];

    if (!out)
        return strings;
    for (size_t got; (got = fread(part, 1, sizeof part, in));)
        fwrite(part, 1, got, out);
    if (fclose(out) == 0)
        for (size_t at = 0; at < size; at += strlen(strings.text + at) + 1)
            ARRAY_PUSH(&strings.list, strings.text + at);
    return strings;
}

void proc_strings_deinit(struct proc_strings *strings)
{
    free(strings->text);
    free(strings->list.items);
}

const char *proc_strings_value(const struct proc_strings *environment, const char *name)
{
    size_t length = strlen(name);

    ARRAY_FOR_EACH (entry, &environment->list)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}
