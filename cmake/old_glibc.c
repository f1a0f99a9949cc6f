// Debian 12's static libcrypt and libstdc++ call these two functions, which glibc has only from
// 2.36. A portable program brings its own, so that it starts on glibc 2.34.
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

void arc4random_buf(void* buffer, size_t size) {
  for (size_t filled = 0; filled < size;) {
    const ssize_t count = getrandom((char*)buffer + filled, size - filled, 0);
    // The caller cannot be told of a failure, and must not go on without random bytes.
    if (count < 0 && errno != EINTR) abort();
    if (count > 0) filled += (size_t)count;
  }
}

uint32_t arc4random(void) {
  uint32_t value = 0;
  arc4random_buf(&value, sizeof value);
  return value;
}
