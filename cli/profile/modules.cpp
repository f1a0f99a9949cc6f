#include "profile/modules.h"

#include <algorithm>

#include "profile/moved_code.h"
#include "profile/symbols/sources.h"

namespace llc {
namespace {

constexpr std::string_view kDeletedSuffix = " (deleted)";

}  // namespace

void Modules::reopen_jit_map(Entry& entry) {
  if (auto newer = open_jit_map(entry.jit->tmp, entry.jit->process)) entry.file = std::move(newer);
}

Modules::Modules(std::string procfs) : procfs_(std::move(procfs)) {
  entries_.push_back({.path = "[kernel]", .kind = ModuleKind::kernel});
  for (const char* name : {"[unknown]", "[guest]", "[other]", "[truncated]"}) {
    entries_.push_back({.path = name, .kind = ModuleKind::placeholder});
  }
}

std::uint32_t Modules::add(const Key& key, Entry entry) {
  if (entries_.size() >= kMaxModules) return kOther;
  entries_.push_back(std::move(entry));
  return by_key_[key] = static_cast<std::uint32_t>(entries_.size() - 1);
}

void Modules::assign(AddressSpace::Region& region, std::uint64_t address,
                     const ProcessView& process) {
  if (!is_anonymous(region.map) || is_program_in_memory(region.map, process, procfs_)) {
    region.module = find_file(region.map, process);
    return;
  }
  region.module = find_generated(region.map.pid, process);
  std::optional<Jit>& jit = entries_[*region.module].jit;
  if (!jit || jit->origin_searches == kMaxOriginSearches) return;
  ++jit->origin_searches;
  if (const auto origin = find_origin(region.map, address, process, procfs_)) {
    region.module = find_file(origin->neighbour, process);
    region.map.offset = origin->offset;
  }
}

std::uint32_t Modules::find_generated(int pid, const ProcessView& process) {
  const Key key{"", pid, static_cast<std::uint64_t>(process.started * 1000)};
  if (const auto known = by_key_.find(key); known != by_key_.end()) return known->second;
  Entry entry{.path = "[jit]",
              .kind = ModuleKind::generated,
              .jit = Jit{process, process.root ? process.root->folder("/tmp") : Root("")}};
  reopen_jit_map(entry);
  return add(key, std::move(entry));
}

std::uint32_t Modules::find_file(const MapRecord& map, const ProcessView& process) {
  std::string path = map.path;
  if (path.ends_with(kDeletedSuffix)) path.resize(path.size() - kDeletedSuffix.size());
  // A 32-bit process has another vdso than this one has, and only low addresses.
  if (path == "[vdso]" && map.start <= UINT32_MAX) path = "[vdso32]";
  const Key key{path, map.device, map.inode};
  const auto known = by_key_.find(key);
  const Entry* entry = known == by_key_.end() ? nullptr : &entries_[known->second];
  if (entry != nullptr && entry->file && !entry->file->has_changed()) return known->second;
  auto file = path.starts_with('/') ? open_mapped(map, process, procfs_) : std::nullopt;
  if (entry != nullptr && !entry->file && !file) return known->second;
  const ModuleKind kind = path.starts_with("[vdso") ? ModuleKind::vdso : ModuleKind::file;
  return add(key, {.path = path, .kind = kind, .root = process.root, .file = std::move(file)});
}

void Modules::note_exit(int pid) {
  const auto end = by_key_.lower_bound({"", pid + 1, 0});
  for (auto at = by_key_.lower_bound({"", pid, 0}); at != end; ++at) {
    reopen_jit_map(entries_[at->second]);
  }
}

// A container that restarts has the same pid again, and may overwrite its earlier map.
bool Modules::has_own_jit_map(const Entry& entry) const {
  const auto has_taken_it_over = [&](const Entry& other) {
    return other.jit && other.file && other.file->status.st_dev == entry.file->status.st_dev &&
           other.file->status.st_ino == entry.file->status.st_ino &&
           other.jit->process.started > entry.jit->process.started &&
           other.jit->process.started <= modified_at(*other.file);
  };
  return entry.file && std::ranges::none_of(entries_, has_taken_it_over);
}

void Modules::look_up(const Entry& entry, SymbolDetail detail, Symbols& symbols,
                      Profile::Module& module) const {
  if (entry.kind == ModuleKind::kernel) look_up_in_kernel(procfs_ + "/kallsyms", symbols);
  if (entry.path == "[vdso]") {
    module.build_id = look_up_in_vdso(vdso_image(), detail, symbols);
  }
  if (entry.jit && has_own_jit_map(entry)) look_up_in_jit_map(*entry.file, symbols);
  if (entry.kind != ModuleKind::file) return;
  if (entry.file) {
    const Root no_root("");
    module.build_id = look_up_in_program(*entry.file, entry.path,
                                         entry.root ? *entry.root : no_root, detail, symbols);
  }
  if (!entry.file || entry.file->has_changed()) module.kind = ModuleKind::unreadable;
}

void Modules::symbolize(Profile& profile, SymbolDetail detail) {
  std::vector<std::vector<Profile::Location*>> locations(entries_.size());
  for (Profile::Location& location : profile.locations) {
    locations[location.module].push_back(&location);
  }
  // Some runtimes write their map only on request.
  for (Entry& entry : entries_) {
    if (entry.jit) reopen_jit_map(entry);
  }
  for (std::size_t module = 0; module < entries_.size(); ++module) {
    const Entry& entry = entries_[module];
    profile.modules.push_back({.path = safe_name(entry.path), .kind = entry.kind});
    Symbols symbols;
    for (const Profile::Location* location : locations[module]) symbols[location->offset];
    if (symbols.empty()) continue;
    look_up(entry, detail, symbols, profile.modules.back());
    for (Profile::Location* location : locations[module]) {
      location->symbol = std::move(symbols.at(location->offset));
    }
  }
}

}  // namespace llc
