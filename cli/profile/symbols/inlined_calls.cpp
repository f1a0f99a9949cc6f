#include "profile/symbols/inlined_calls.h"

#include <dwarf.h>

#include <functional>
#include <optional>

namespace llc {
namespace {

constexpr int kMaxEntryDepth = 256;
constexpr std::size_t kMaxInlinedCalls = 64;

std::optional<Dwarf_Word> number_in(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value) != 0) return std::nullopt;
  return value;
}

// Walks a unit's tree once for all addresses. libdw's dwarf_getscopes would walk it for each.
class InlineWalk {
 public:
  InlineWalk(Dwarf_Die& unit, Covered wanted, bool with_lines, DwarfNames& names,
             std::size_t& ranges_left)
      : outside_functions_(std::move(wanted)), names_(names), ranges_left_(ranges_left) {
    std::size_t count = 0;
    if (with_lines) dwarf_getsrcfiles(&unit, &files_, &count);
  }

  // `in_caller` has the addresses of the function or inlined call around `parent`.
  void visit_children(Dwarf_Die& parent, Covered& in_caller, int depth) {
    Dwarf_Die entry{};
    if (depth == kMaxEntryDepth || dwarf_child(&parent, &entry) != 0) return;
    // A crafted link to a sibling could lead back to entries that were visited already.
    while (std::less()(last_visited_, entry.addr)) {
      last_visited_ = entry.addr;
      visit(entry, in_caller, depth + 1);
      const bool is_done = outside_functions_.empty() && in_caller.empty();
      if (is_done || dwarf_siblingof(&entry, &entry) != 0) return;
    }
  }

 private:
  void visit(Dwarf_Die& entry, Covered& in_caller, int depth) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_subprogram) {
      // Even one without a wanted address may hold another function, such as a lambda.
      Covered inside = take_covered(entry, outside_functions_, ranges_left_);
      visit_children(entry, inside, depth);
    } else if (tag == DW_TAG_inlined_subroutine) {
      Covered inside = take_covered(entry, in_caller, ranges_left_);
      if (!inside.empty() && add_call(entry, inside)) visit_children(entry, inside, depth);
    } else {
      visit_children(entry, in_caller, depth);
    }
  }

  bool add_call(Dwarf_Die& entry, const Covered& inside) {
    if (inside.begin()->second->inlined.size() == kMaxInlinedCalls) return false;
    const auto file = number_in(entry, DW_AT_call_file);
    const InlinedCall call{
        .function = names_.function(entry),
        .file = names_.file(file ? dwarf_filesrc(files_, *file, nullptr, nullptr) : nullptr),
        .line = static_cast<int>(number_in(entry, DW_AT_call_line).value_or(0))};
    if (!call.function) return false;
    for (const auto& [address, symbol] : inside) symbol->inlined.push_back(call);
    return true;
  }

  Covered outside_functions_;
  DwarfNames& names_;
  std::size_t& ranges_left_;
  Dwarf_Files* files_ = nullptr;
  void* last_visited_ = nullptr;
};

}  // namespace

void for_each_range(Dwarf_Die& entry, std::size_t& ranges_left,
                    const std::function<void(Dwarf_Addr, Dwarf_Addr)>& visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; ranges_left > 0; --ranges_left) {
    next = dwarf_ranges(&entry, next, &base, &start, &end);
    if (next <= 0) break;
    // The linker leaves the ranges of the functions that it discarded at address 0.
    if (start != 0) visit(start, end);
  }
}

Covered take_covered(Dwarf_Die& entry, Covered& wanted, std::size_t& ranges_left) {
  Covered covered;
  if (wanted.empty()) return covered;
  for_each_range(entry, ranges_left, [&](Dwarf_Addr start, Dwarf_Addr end) {
    for (auto at = wanted.lower_bound(start); at != wanted.end() && at->first < end;) {
      covered.insert(wanted.extract(at++));
    }
  });
  return covered;
}

void find_inlined_calls(Dwarf_Die& unit, Covered wanted, bool with_lines, DwarfNames& names,
                        std::size_t& ranges_left) {
  Covered none;
  InlineWalk(unit, std::move(wanted), with_lines, names, ranges_left).visit_children(unit, none, 0);
}

}  // namespace llc
