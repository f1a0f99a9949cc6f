#pragma once

#include <gmock/gmock.h>
#include <linux/perf_event.h>
#include <sys/socket.h>

#include <cstring>
#include <deque>
#include <map>
#include <set>

#include "collector/auto_engine.h"
#include "support/temp_tree.h"

namespace llc {

// Notes what an engine asks of the kernel.
class FakeKernel : public Kernel {
 public:
  static constexpr std::size_t kPage = 4096;

  bool programs_read_times() const override { return reads_times; }
  Result<> fill_slot(std::uint32_t slot, int counter) override {
    slots[slot] = counter;
    return {};
  }
  void clear_slot(std::uint32_t slot) override { slots.erase(slot); }
  int flush(int cpu) override {
    flushed.insert(cpu);
    if (flush_error == 0) on_flush(cpu);
    return flush_error;
  }
  Result<Ring> attach_sampler(int counter, std::size_t /*event*/) override {
    void* start =
        mmap(nullptr, 2 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    rings_[counter] = static_cast<perf_event_mmap_page*>(start);
    rings_[counter]->data_offset = rings_[counter]->data_size = kPage;
    return Ring(Mapping(static_cast<std::byte*>(start), {2 * kPage}));
  }
  void set_period(int counter, std::uint64_t period) override { periods[counter] = period; }
  Result<> enable(int counter) override {
    if (enabled.insert(counter).second) started.push_back(counter);
    return {};
  }
  void disable(int counter) override { enabled.erase(counter); }

  void write_record(int counter, __u32 type) {
    perf_event_mmap_page& control = *rings_.at(counter);
    const perf_event_header header{type, 0, sizeof header};
    std::memcpy(reinterpret_cast<std::byte*>(&control) + kPage + control.data_head, &header,
                sizeof header);
    control.data_head += sizeof header;
  }

  bool reads_times = true;
  int flush_error = 0;
  std::function<void(int cpu)> on_flush;
  std::map<std::uint32_t, int> slots;
  std::set<int> flushed;
  std::map<int, std::uint64_t> periods;
  std::set<int> enabled;
  std::vector<int> started;  // The counters that were enabled while they were off.

 private:
  std::map<int, perf_event_mmap_page*> rings_;
};

// Two CPUs with references and misses, and a table in ordinary memory. The counters are sockets, so
// a read gets the next record that the test has queued, or fails.
class EngineTest : public testing::Test {
 protected:
  using Pair = std::array<EventTick, 2>;

  EngineTest() {
    set_sample_limit(100'000);
    for (const int cpu : kCpus) {
      std::vector<Fd> fds;
      fds.push_back(open_counter());
      fds.push_back(open_counter());
      groups.emplace_back(std::move(fds), cpu, kReferences);
    }
    // As the flush program does, this reads the times and completes a return to counting.
    kernel.on_flush = [this](int cpu) {
      cpus[cpu].times_read_at += 1'000'000'000;
      if (!dead.contains(cpu)) cpus[cpu].meters[kReferences].enabled_ns += 1'000'000'000;
      if (table.method(cpu) == LLC_RESUMING) table.set_method(cpu, LLC_COUNTING);
    };
  }

  Fd open_counter() {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends.data());
    feeds_[ends[1]] = Fd(ends[0]);
    return Fd(ends[1]);
  }

  // The times are in seconds.
  void queue(int counter, std::uint64_t count, std::uint64_t enabled, std::uint64_t running) {
    const GroupRecord record{
        2, enabled * 1'000'000'000, running * 1'000'000'000, {count, count / 2}};
    ASSERT_GT(write(feeds_.at(counter).get(), &record, sizeof record), 0);
  }

  void set_sample_limit(int limit) const {
    procfs_.write("sys/kernel/perf_event_max_sample_rate", std::to_string(limit));
  }

  std::unique_ptr<CountEngine> count_engine() {
    return std::make_unique<CountEngine>(kernel, table, 2);
  }
  std::unique_ptr<SampleEngine> sample_engine(SamplingSettings settings = {}) {
    return std::make_unique<SampleEngine>(kernel, table, events, settings,
                                          Paths{.procfs = procfs_.root()}, loop);
  }

  void attach_all(Engine& engine) {
    for (const CounterGroup& group : groups) ASSERT_TRUE(engine.attach(group));
  }

  // Returns the CPUs whose counters are alive.
  CpuList tick(Engine& engine) {
    kernel.flushed.clear();
    flush_error = engine.flush(kCpus, kCpus);
    CpuList alive;
    for (CounterGroup& group : groups) {
      ticks[group.cpu()] = {};
      if (engine.advance(group, ticks[group.cpu()])) alive.push_back(group.cpu());
    }
    return alive;
  }

  // The engine knows that a CPU's clock keeps up only after it has seen two readings.
  void attach_and_warm_up(Engine& engine) {
    attach_all(engine);
    for (const CounterGroup& group : groups) queue(group.fd(0), 0, 1, 1);
    ASSERT_EQ(tick(engine), kCpus);
  }

  inline static const CpuList kCpus{0, 1};
  std::vector<Event> events{2, {.min_period = 10'007, .peak_rate = 1e9, .variants = {{}}}};
  std::vector<llc_cpu> cpus{2};
  Table table{cpus, nullptr, 0, 2};
  FakeKernel kernel;
  EventLoop loop;
  std::deque<CounterGroup> groups;
  std::set<int> dead;
  std::array<Pair, 2> ticks;
  int flush_error = 0;

 private:
  TempTree procfs_;
  std::map<int, Fd> feeds_;
};

}  // namespace llc
