#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <functional>
#include <map>

#include "profile/symbols/dwarf_names.h"
#include "profile/symbols/symbol.h"

namespace llc {

// Some of the addresses that are being looked up.
using Covered = std::map<std::uint64_t, Symbol*>;

// Visits the start and the end of each range of an entry's code. Crafted entries can all share one
// long list of ranges, so each range that is read comes off `ranges_left`.
void for_each_range(Dwarf_Die& entry, std::size_t& ranges_left,
                    const std::function<void(Dwarf_Addr, Dwarf_Addr)>& visit);

// Moves the addresses in an entry's code out of `wanted`. Several entries can describe the same
// code, such as those of a template in two units, and only the first gets it.
Covered take_covered(Dwarf_Die& entry, Covered& wanted, std::size_t& ranges_left);

// Fills in Symbol::inlined for addresses in this unit.
void find_inlined_calls(Dwarf_Die& unit, Covered wanted, bool with_lines, DwarfNames& names,
                        std::size_t& ranges_left);

}  // namespace llc
