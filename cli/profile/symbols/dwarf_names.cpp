#include "profile/symbols/dwarf_names.h"

#include <dwarf.h>

#include <algorithm>
#include <cstring>

#include "profile/symbols/demangle.h"
#include "profile/symbols/symbol.h"

namespace llc {
namespace {

constexpr int kMaxLinks = 16;
constexpr int kMaxScopes = 32;

// An inlined call links to the function's definition, and that may link to its declaration.
bool follow_link(Dwarf_Die& entry) {
  Dwarf_Attribute link{};
  const bool has_link = dwarf_attr(&entry, DW_AT_abstract_origin, &link) != nullptr ||
                        dwarf_attr(&entry, DW_AT_specification, &link) != nullptr;
  Dwarf_Die linked{};
  if (!has_link || dwarf_formref_die(&link, &linked) == nullptr) return false;
  entry = linked;
  return true;
}

Dwarf_Die declaration_of(Dwarf_Die entry) {
  for (int links = 0; links < kMaxLinks; ++links) {
    if (!follow_link(entry)) break;
  }
  return entry;
}

// The text of an attribute of the entry, or of the nearest linked entry that has it.
const char* text_in(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute{};
  for (int links = 0; dwarf_attr(&entry, name, &attribute) == nullptr; ++links) {
    if (links == kMaxLinks || !follow_link(entry)) return nullptr;
  }
  return ends_inside_unit(entry) ? dwarf_formstring(&attribute) : nullptr;
}

const char* linkage_name_of(Dwarf_Die& entry) {
  const char* name = text_in(entry, DW_AT_linkage_name);
  return name != nullptr ? name : text_in(entry, DW_AT_MIPS_linkage_name);
}

// What an entry puts before the names of those inside it.
std::string prefix_of(Dwarf_Die& scope) {
  const int tag = dwarf_tag(&scope);
  if (tag == DW_TAG_lexical_block) return "";
  const char* name = text_in(scope, DW_AT_name);
  if (name == nullptr) return tag == DW_TAG_namespace ? "(anonymous namespace)::" : "{unnamed}::";
  return std::string(name, strnlen(name, kMaxNameBytes)) + "::";
}

}  // namespace

bool ends_inside_unit(Dwarf_Die& entry) {
  const auto skip = [](Dwarf_Attribute*, void*) -> int { return DWARF_CB_OK; };
  return dwarf_getattrs(&entry, skip, nullptr, 0) == 1;
}

DwarfNames::Text DwarfNames::keep(std::string text) {
  if (text.empty() || text.size() > room_) return nullptr;
  room_ -= text.size();
  return std::make_shared<const std::string>(std::move(text));
}

DwarfNames::Text DwarfNames::function(Dwarf_Die& call) {
  Dwarf_Die declaration = declaration_of(call);
  const char* mangled = linkage_name_of(call);
  const auto [known, is_new] = known_.try_emplace(mangled != nullptr ? mangled : declaration.addr);
  if (is_new) {
    known->second = keep(mangled != nullptr ? demangled(mangled) : qualified_name(declaration));
  }
  return known->second;
}

DwarfNames::Text DwarfNames::file(const char* path) {
  if (path == nullptr) return empty_;
  const auto [known, is_new] = known_.try_emplace(path);
  if (is_new) known->second = keep(safe_name(path));
  return known->second ? known->second : empty_;
}

// GCC gives no mangled name to a lambda or to any other function that is private to its unit.
// An entry has no link to its parent, so the scopes are found from the top, by their places.
std::string DwarfNames::qualified_name(Dwarf_Die& declaration) {
  const char* name = text_in(declaration, DW_AT_name);
  Dwarf_Die scope{};
  if (name == nullptr || dwarf_diecu(&declaration, &scope, nullptr, nullptr) == nullptr) return {};
  std::string prefix;
  for (int depth = 0; depth < kMaxScopes; ++depth) {
    const std::vector<Dwarf_Die>& inner = scopes_in(scope);
    const auto after = std::ranges::upper_bound(inner, declaration.addr, {}, &Dwarf_Die::addr);
    if (after == inner.begin()) break;
    scope = *std::prev(after);
    if (scope.addr == declaration.addr) return safe_name(prefix + name);
    prefix += prefix_of(scope);
  }
  return safe_name(name);
}

// The children that are functions, or may hold some.
const std::vector<Dwarf_Die>& DwarfNames::scopes_in(Dwarf_Die& parent) {
  const auto [known, is_new] = scopes_.try_emplace(parent.addr);
  Dwarf_Die child{};
  if (!is_new || dwarf_child(&parent, &child) != 0) return known->second;
  do {
    if (dwarf_haschildren(&child) > 0 || dwarf_tag(&child) == DW_TAG_subprogram) {
      known->second.push_back(child);
    }
  } while (dwarf_siblingof(&child, &child) == 0);
  return known->second;
}

}  // namespace llc
