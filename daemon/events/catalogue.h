#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/paths.h"
#include "events/event.h"

namespace llc {

enum class Vendor { intel, amd, arm, other };

struct CpuModel {
  Vendor vendor = Vendor::other;
  int family = 0;  // on Arm, the implementer
  int model = 0;   // on Arm, the part

  std::string text() const;
};

CpuModel read_cpu_model(const Paths& paths);

// An event and its misses, as specs. Empty where the CPU has no such pair.
struct SpecPair {
  std::string_view references;
  std::string_view misses;
};

// What to count on one generation of CPUs.
struct CatalogueRow {
  std::string_view name;
  Vendor vendor;
  int family;
  std::vector<std::pair<int, int>> models;  // inclusive ranges; none for the whole family
  SpecPair last_level;
  Level level;
  SpecPair loads;
  SpecPair stores;
  SpecPair prefetches;
  std::string_view access;  // requests that leave the core, a line each
};

std::span<const CatalogueRow> catalogue();

// The first row that matches, or null.
const CatalogueRow* find_row(const CpuModel& model);

// What the kernel's cache-references and cache-misses count on that vendor's CPUs.
Level generic_level(Vendor vendor);

// One kind of memory controller. The events of a direction add up.
struct MemoryController {
  std::string_view pmu;
  std::vector<std::string_view> reads;
  std::vector<std::string_view> writes;
};

// A host's controller is the first of these that has all of its events.
std::span<const MemoryController> memory_controllers();

}  // namespace llc
