#include "kernel/ring.h"

#include <linux/perf_event.h>
#include <unistd.h>

#include "kernel/table.h"

namespace llc {

Result<Ring> Ring::map(int fd) {
  return map_shared(fd, std::size_t{2} * getpagesize(), "an event's ring").map([](Mapping memory) {
    Ring ring;
    ring.memory_ = std::move(memory);
    return ring;
  });
}

Ring::Throttling Ring::drain() {
  auto& control = *reinterpret_cast<perf_event_mmap_page*>(memory_.get());
  // A record may wrap around the ring's end, but none of its 8-byte words does.
  const auto word_at = [&](__u64 offset) {
    return memory_.get() + control.data_offset + offset % control.data_size;
  };
  Throttling seen{.at_all = throttled_};
  const __u64 head = shared(control.data_head);
  for (__u64 tail = control.data_tail; tail < head;) {
    const auto& header = *reinterpret_cast<const perf_event_header*>(word_at(tail));
    if (header.type == PERF_RECORD_THROTTLE) ++seen.times;
    // Only throttling fills the ring, with two records each time.
    if (header.type == PERF_RECORD_LOST) {
      seen.times += *reinterpret_cast<const __u64*>(word_at(tail + 16)) / 2;
    }
    seen.at_all |= header.type != PERF_RECORD_SAMPLE;
    throttled_ =
        header.type == PERF_RECORD_THROTTLE || (throttled_ && header.type == PERF_RECORD_SAMPLE);
    tail += header.size;
  }
  shared(control.data_tail) = head;
  return seen;
}

}  // namespace llc
