#include "service/allocator.h"

#include <malloc.h>

namespace llc {

// The figures below are the memory that stays resident after 10,000 short processes, with ten times
// the default series limits. With both settings it is under the 2 MiB that
// tests/stress/test_churn.py allows.
void limit_retained_memory(EventLoop& loop) {
  // The web server's threads would spread over many arenas, and each arena would keep the memory of
  // the largest page that was rendered in it. Without this setting, 54 MiB stay.
  mallopt(M_ARENA_MAX, 1);
  // By default this threshold rises to the size of the largest page, and the pages of slow readers
  // then leave holes in the heap. With it fixed, each large page goes back to the kernel when it is
  // freed.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  // free() only returns the top of the heap to the kernel, while malloc_trim() also returns the
  // free pages below it. Without this, 8 MiB stay.
  loop.every(std::chrono::seconds(30), [] { malloc_trim(0); });
}

}  // namespace llc
