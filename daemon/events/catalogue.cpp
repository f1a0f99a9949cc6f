// The CPUs that are known, as data. docs/hardware.md says what each event includes.

#include "events/catalogue.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "base/text.h"

namespace llc {
namespace {

constexpr int kArmLimited = 0x41;

CatalogueRow intel_row(std::string_view name, const std::vector<int>& models,
                       std::string_view access) {
  CatalogueRow row{.name = name,
                   .vendor = Vendor::intel,
                   .family = 6,
                   .level = Level::l3,
                   .specs = {{Role::access, access}, {Role::prefetch_references, ""}}};
  for (const int model : models) row.models.emplace_back(model, model);
  return row;
}

struct ZenEvents {
  std::string_view references;
  std::string_view misses;
};

CatalogueRow zen_row(std::string_view name, int family, std::vector<std::pair<int, int>> models,
                     ZenEvents events) {
  return {.name = name,
          .vendor = Vendor::amd,
          .family = family,
          .models = std::move(models),
          .level = Level::l3,
          .specs = {{Role::references, events.references},
                    {Role::misses, events.misses},
                    {Role::load_references, ""},
                    {Role::store_references, ""},
                    {Role::prefetch_references, ""}}};
}

// These use the kernel's names, because a raw code opens even where a hypervisor hides the event.
CatalogueRow neoverse_row(std::string_view name, int part) {
  return {.name = name,
          .vendor = Vendor::arm,
          .family = kArmLimited,
          .models = {{part, part}},
          .level = Level::system,
          .specs = {{Role::references, "LLC-loads"},
                    {Role::misses, "LLC-load-misses"},
                    {Role::store_references, ""},
                    {Role::prefetch_references, ""}}};
}

}  // namespace

std::span<const CatalogueRow> catalogue() {
  static const std::vector<CatalogueRow> kRows{
      intel_row("Intel Broadwell", {0x3d, 0x47, 0x4f, 0x56}, ""),
      intel_row("Intel Skylake and Cascade Lake server", {0x55}, "r80b0"),
      intel_row("Intel Skylake to Tiger Lake client",
                {0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6, 0x7d, 0x7e, 0x8c, 0x8d}, "r80b0"),
      intel_row("Intel Ice Lake server", {0x6a, 0x6c}, "r80b0"),
      intel_row("Intel Sapphire, Emerald and Granite Rapids", {0x8f, 0xcf, 0xad, 0xae}, "r8021"),
      intel_row("Intel hybrid", {0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac, 0xc5, 0xc6, 0xbd}, ""),
      intel_row("Intel, other models", {}, ""),
      zen_row("AMD Zen 2", 0x17, {{0x30, 0x4f}, {0x60, 0x7f}, {0x90, 0x91}, {0xa0, 0xaf}},
              {"r5a43", "r5843"}),
      zen_row("AMD Zen 3", 0x19, {{0x00, 0x0f}, {0x20, 0x5f}}, {"r5e44", "r5c44"}),
      zen_row("AMD Zen 4", 0x19, {{0x10, 0x1f}, {0x60, 0xaf}}, {"rde44", "rdc44"}),
      zen_row("AMD Zen 5", 0x1a, {{0x00, 0x2f}, {0x40, 0x4f}, {0x60, 0x7f}, {0xd0, 0xd7}},
              {"r10000de65", "r10000dc65"}),
      zen_row("AMD Zen 6", 0x1a, {{0x50, 0x5f}, {0x80, 0xaf}, {0xc0, 0xcf}, {0xd8, 0xef}},
              {"r10000de65", "r10000dc65"}),
      neoverse_row("Arm Neoverse N1", 0xd0c),
      neoverse_row("Arm Neoverse N2", 0xd49),
      neoverse_row("Arm Neoverse V1", 0xd40),
      neoverse_row("Arm Neoverse V2", 0xd4f),
      neoverse_row("Arm Neoverse V3", 0xd84),
  };
  return kRows;
}

std::span<const MemoryController> memory_controllers() {
  static const std::vector<MemoryController> kControllers{
      {"uncore_imc", {"cas_count_read"}, {"cas_count_write"}},
      {"uncore_imc",
       {"cas_count_read_sch0", "cas_count_read_sch1"},
       {"cas_count_write_sch0", "cas_count_write_sch1"}},
      {"uncore_imc", {"data_reads"}, {"data_writes"}},
      {"uncore_imc_free_running", {"data_read"}, {"data_write"}},
      {"amd_umc", {"config=0x10a"}, {"config=0x20a"}},
  };
  return kControllers;
}

const CatalogueRow* find_row(const CpuModel& model) {
  const auto covers = [&](const std::pair<int, int>& range) {
    return range.first <= model.model && model.model <= range.second;
  };
  for (const CatalogueRow& row : catalogue()) {
    if (row.vendor == model.vendor && row.family == model.family &&
        (row.models.empty() || std::ranges::any_of(row.models, covers))) {
      return &row;
    }
  }
  return nullptr;
}

std::string_view spec_of(Role role, const CatalogueRow* row) {
  if (row != nullptr && row->specs.contains(role)) return row->specs.at(role);
  return row_of(role).spec;
}

Level generic_level(Vendor vendor) {
  constexpr std::array kLevels{Level::l3, Level::l2, Level::l1d, Level::unknown};
  return kLevels.at(static_cast<std::size_t>(vendor));
}

std::string CpuModel::text() const {
  if (vendor == Vendor::arm) return fmt::format("Arm implementer {:#x} part {:#x}", family, model);
  constexpr std::array kVendors{"Intel", "AMD", "Arm", "unknown vendor,"};
  return fmt::format("{} family {:#x} model {:#x}", kVendors.at(static_cast<std::size_t>(vendor)),
                     family, model);
}

CpuModel read_cpu_model(const Paths& paths) {
  // The first processor's block alone: the whole file is slow to make on a large host.
  std::ifstream file(paths.procfs + "/cpuinfo");
  std::map<std::string, std::string> fields;
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const auto sides = split(line, ':');
    fields.emplace(trim(sides.front()), trim(sides.back()));
  }
  const auto number = [&](const char* key) {
    return static_cast<int>(parse_number(fields[key]).value_or(0));
  };
  if (fields.contains("CPU part")) {
    return {Vendor::arm, number("CPU implementer"), number("CPU part")};
  }
  const std::string& id = fields["vendor_id"];
  const Vendor vendor =
      id == "GenuineIntel" ? Vendor::intel : (id == "AuthenticAMD" ? Vendor::amd : Vendor::other);
  return {vendor, number("cpu family"), number("model")};
}

}  // namespace llc
