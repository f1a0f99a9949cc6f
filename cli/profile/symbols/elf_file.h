#pragma once

#include <gelf.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/symbols/root.h"
#include "profile/symbols/symbol.h"

namespace llc {

// An untrusted ELF file. It is read and never mapped, so truncating it cannot crash this process.
class ElfFile {
 public:
  // The tables of a file are read only if they are smaller than this together.
  static constexpr std::uint64_t kMaxTableBytes = std::uint64_t{512} << 20;

  // Debug information is read only if it unpacks to less than this.
  static constexpr std::uint64_t kMaxDebugBytes = std::uint64_t{2} << 30;

  // Returns nothing if the file is not ELF, or claims to be larger than any real program.
  static std::optional<ElfFile> read(const OpenFile& file);

  Elf* elf() const { return elf_.get(); }
  int fd() const { return fd_.get(); }

  // The build id in hexadecimal. It is empty if the file has none.
  std::string build_id() const;

  // Turns an offset in the file into the address that its symbols and debug information use.
  std::optional<std::uint64_t> address_of(std::uint64_t offset) const;

  // The segments that are loaded into memory.
  std::vector<GElf_Phdr> segments() const;

  // The content of a section. It is empty if there is none, or if it is larger than any real table.
  std::string_view section(std::string_view name) const;

  // From now on, libdw takes this section for empty. The file on disk does not change.
  void hide_section(std::string_view name) const;

  // Call this after libdw has unpacked the sections.
  bool has_unterminated_debug_strings() const;

  // Names each address that is inside a function and has no name yet.
  void name_functions(Symbols& symbols) const;

  // Whether the file has a table of source lines, and debug information of a readable size.
  bool has_lines() const { return has_lines_; }

  // The size that the debug information claims to have when it is unpacked.
  std::uint64_t debug_bytes() const { return debug_bytes_; }

 private:
  struct End {
    void operator()(Elf* elf) const;
  };

  Elf_Scn* find_section(std::string_view name, GElf_Shdr& header) const;

  Fd fd_;
  std::unique_ptr<Elf, End> elf_;
  std::uint64_t debug_bytes_ = 0;
  bool has_lines_ = false;
};

// Spells a build id.
std::string hexadecimal(const void* bytes, std::ptrdiff_t size);

}  // namespace llc
