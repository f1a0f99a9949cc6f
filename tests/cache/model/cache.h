// A set-associative cache that evicts the least recently used line.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum { LINE_BYTES = 64, WAYS = 8 };

struct cache {
  uint64_t bytes;
  uint32_t set_count;
  // Each set holds line numbers, the most recently used first.
  uint32_t (*sets)[WAYS];
};

// A change of size empties the cache.
static inline void cache_resize(struct cache* cache, uint64_t bytes) {
  if (bytes == cache->bytes) return;
  free(cache->sets);
  cache->bytes = bytes;
  cache->set_count = bytes / LINE_BYTES / WAYS;
  cache->sets = calloc(cache->set_count, sizeof *cache->sets);
  if (cache->sets == NULL) abort();
}

// Returns whether the line was there. Afterwards it is.
static inline bool cache_touch(struct cache* cache, uint32_t line) {
  uint32_t* set = cache->sets[line % cache->set_count];
  uint32_t carried = line;
  for (int way = 0; way < WAYS; ++way) {
    const uint32_t displaced = set[way];
    set[way] = carried;
    if (displaced == line) return true;
    carried = displaced;
  }
  return false;
}
