#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace llc {

// libdw 0.188 reads a string that is stored in an entry without checking that it has an end.
bool ends_inside_unit(Dwarf_Die& entry);

// The names of the inlined functions and source files in one file's DWARF, each made only once.
class DwarfNames {
 public:
  using Text = std::shared_ptr<const std::string>;

  // The names may take this much memory for each address that is looked up.
  static constexpr std::size_t kBytesPerAddress = 4096;

  explicit DwarfNames(std::size_t addresses) : room_((addresses + 16) * kBytesPerAddress) {}

  // The function of an inlined call. It is null if it has no name, or there is no room left.
  Text function(Dwarf_Die& call);

  // The text is empty for a null path, and if there is no room left.
  Text file(const char* path);

 private:
  Text keep(std::string text);
  std::string qualified_name(Dwarf_Die& declaration);
  const std::vector<Dwarf_Die>& scopes_in(Dwarf_Die& parent);

  std::size_t room_;
  Text empty_ = std::make_shared<const std::string>();
  std::unordered_map<const void*, Text> known_;  // By the place of what it was made from.
  std::unordered_map<const void*, std::vector<Dwarf_Die>> scopes_;
};

}  // namespace llc
