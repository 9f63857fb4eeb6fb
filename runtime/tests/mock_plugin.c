// A plugin that states the version MAJOR.MINOR and has a table of FUNCTIONS null functions. The
// table ends where an unreadable page begins, so reading past it kills the test.
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

struct table {
  size_t struct_size;
  void *extension_start;
  struct {
    size_t struct_size;
    void *extension_start;
    int major, minor;
  } version;
  void *functions[FUNCTIONS];
};

const struct table *GetPjrtApi(void) {
  size_t page = sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0) return NULL;
  struct table *table = (struct table *)(pages + page) - 1;
  table->struct_size = sizeof *table;
  table->version.struct_size = sizeof table->version;
  table->version.major = MAJOR;
  table->version.minor = MINOR;
  return table;
}
