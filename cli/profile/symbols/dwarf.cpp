#include "profile/symbols/dwarf.h"

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>

#include <set>

#include "profile/symbols/debug_files.h"
#include "profile/symbols/inlined_calls.h"

namespace llc {
namespace {

struct EndDwarf {
  void operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }
};
using DwarfPtr = std::unique_ptr<Dwarf, EndDwarf>;

DwarfPtr read_dwarf(const ElfFile& file) {
  // libdw reads all sections at once. These say where variables are, and are among the largest.
  for (const char* unused : {".debug_loc", ".debug_loclists", ".debug_macro", ".debug_frame"}) {
    file.hide_section(unused);
  }
  DwarfPtr dwarf(dwarf_begin_elf(file.elf(), DWARF_C_READ, nullptr));
  // libdw 0.188 would read such a string past the end of its section.
  if (dwarf && file.has_unterminated_debug_strings()) dwarf.reset();
  return dwarf;
}

// dwz moves what several files have in common into another one, which they link to.
struct SharedFileLink {
  std::string path;
  std::string build_id;
};

std::optional<SharedFileLink> shared_file_of(Dwarf* dwarf) {
  const char* path = nullptr;
  const void* build_id = nullptr;
  const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &build_id);
  if (size <= 0) return std::nullopt;
  return SharedFileLink{path, hexadecimal(build_id, size)};
}

// The linker leaves the lines of the functions that it discarded at address 0, and libdw mixes them
// with those of the real code there. Theirs are the sequences that end where no real range does.
Dwarf_Addr end_of_discarded_lines(Dwarf_Die& unit, std::size_t& ranges_left) {
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  Dwarf_Addr address = 0;
  if (dwarf_getsrclines(&unit, &lines, &count) != 0 ||
      dwarf_lineaddr(dwarf_onesrcline(lines, 0), &address) != 0 || address != 0) {
    return 0;
  }
  std::set<Dwarf_Addr> real_ends;
  for_each_range(unit, ranges_left, [&](Dwarf_Addr, Dwarf_Addr end) { real_ends.insert(end); });
  while (count-- > 0) {
    Dwarf_Line* line = dwarf_onesrcline(lines, count);
    bool is_end = false;
    dwarf_lineendsequence(line, &is_end);
    dwarf_lineaddr(line, &address);
    if (is_end && !real_ends.contains(address)) return address;
  }
  return 0;
}

void find_lines(Dwarf_Die& unit, const Covered& covered, std::size_t& ranges_left) {
  const Dwarf_Addr first_sure = end_of_discarded_lines(unit, ranges_left);
  for (const auto& [address, symbol] : covered) {
    if (address < first_sure) continue;
    Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    int number = 0;
    if (file == nullptr || dwarf_lineno(line, &number) != 0 || number <= 0) continue;
    symbol->file = safe_name(file);
    symbol->line = number;
  }
}

}  // namespace

void look_up_in_dwarf(const ElfFile& file, const std::string& path, const Root& root,
                      bool with_lines, Symbols& symbols) {
  if (!file.has_lines()) return;
  std::optional<ElfFile> shared_file;
  DwarfPtr shared_dwarf;
  const DwarfPtr dwarf = read_dwarf(file);
  if (!dwarf) return;
  // Unless it is handed the shared file, libdw opens the linked path itself, whatever is there.
  if (const auto link = shared_file_of(dwarf.get())) {
    shared_file = find_shared_file(link->path, link->build_id, path, root);
    if (!shared_file ||
        file.debug_bytes() + shared_file->debug_bytes() >= ElfFile::kMaxDebugBytes) {
      return;
    }
    shared_dwarf = read_dwarf(*shared_file);
    if (!shared_dwarf || shared_file_of(shared_dwarf.get())) return;
    dwarf_setalt(dwarf.get(), shared_dwarf.get());
  }
  Covered wanted;
  for (auto& [address, symbol] : symbols) wanted.emplace(address, &symbol);
  DwarfNames names(symbols.size());
  std::size_t ranges_left = file.debug_bytes();  // A range takes several bytes.
  // The last argument is null, because libdw would otherwise open the .dwo file that a unit names.
  Dwarf_Die unit{};
  for (Dwarf_CU* at = nullptr; !wanted.empty() && dwarf_get_units(dwarf.get(), at, &at, nullptr,
                                                                  nullptr, &unit, nullptr) == 0;) {
    if (unit.addr == nullptr || !ends_inside_unit(unit)) continue;
    Covered covered = take_covered(unit, wanted, ranges_left);
    if (covered.empty()) continue;
    if (with_lines) find_lines(unit, covered, ranges_left);
    find_inlined_calls(unit, std::move(covered), with_lines, names, ranges_left);
  }
}

}  // namespace llc
