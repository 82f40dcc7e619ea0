#include <malloc.h>

#include <cstdio>
#include <exception>

#include "apps/troupe/dispatch.hpp"

int main(int argc, char** argv) {
#ifdef __GLIBC__
  // By default, each burst of large messages would take its pages from the system and give them
  // back.
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  // `malloc_trim` leaves the free end of a thread's own heap, which could then stay that large.
  mallopt(M_ARENA_MAX, 1);
#endif
  try {
    return troupe::cli::run_program({argv + 1, argv + argc});
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "error: %s\n", failure.what());
    return 1;
  }
}
