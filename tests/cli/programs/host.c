/* host STEP...: does things that make modules hard to tell, then crashes in the shop.
 *
 *   map=FILE      maps a file as data       filter=BITS  sets coredump_filter
 *   load=FILE     loads the shop from it    remove=FILE  unlinks a file
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int map(const char *path)
{
    int fd = open(path, O_RDONLY);
    return mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0) != MAP_FAILED;
}

int main(int argc, char **argv)
{
    void *shop = NULL;

    for (int i = 1; i < argc; i++) {
        char *value = argv[i], *step = strsep(&value, "=");
        if (!(strcmp(step, "map") == 0    ? map(value)
              : strcmp(step, "load") == 0 ? (shop = dlopen(value, RTLD_NOW)) != NULL
              : strcmp(step, "remove") == 0
                  ? unlink(value) == 0
                  : write(open("/proc/self/coredump_filter", O_WRONLY), value, strlen(value)) > 0))
            err(1, "%s", step);
    }
    return ((int (*)(int, char **))dlsym(shop, "main"))(1, argv) + 1;
}
