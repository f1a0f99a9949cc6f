#include "profile/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <endian.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "profile/symbols/demangle.h"

namespace llc {
namespace {

constexpr std::size_t kMaxHeaders = 4096;
constexpr std::ptrdiff_t kMaxBuildIdBytes = 64;

// It is empty if the name cannot be read.
std::string_view section_name(Elf* elf, const GElf_Shdr& header) {
  std::size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  const char* text = elf_strptr(elf, names, header.sh_name);
  return text != nullptr ? text : "";
}

// The size of a section in memory, which for a compressed one is what its header claims.
std::uint64_t unpacked_size(const Fd& fd, Elf* elf, const GElf_Shdr& header) {
  if ((header.sh_flags & SHF_COMPRESSED) == 0) return header.sh_size;
  // libelf would read the whole section to return this header.
  union {
    Elf32_Chdr narrow;
    Elf64_Chdr wide;
  } packed{};
  std::ignore = pread(fd.get(), &packed, sizeof packed, static_cast<off_t>(header.sh_offset));
  const std::uint64_t size =
      gelf_getclass(elf) == ELFCLASS32 ? packed.narrow.ch_size : packed.wide.ch_size;
  return std::max(size, header.sh_size);
}

// A .zdebug section is compressed in an older way. It starts with "ZLIB" and a big-endian size.
std::uint64_t zdebug_size(const Fd& fd, const GElf_Shdr& header) {
  std::uint64_t size = 0;
  std::ignore = pread(fd.get(), &size, sizeof size, static_cast<off_t>(header.sh_offset + 4));
  return be64toh(size);
}

// Of several functions that cover an address, the innermost wins. Of several names for one
// function, the one that a programmer would have written wins: malloc, and not __libc_malloc.
// The vdso's functions keep their prefix, which tells them from those of libc that call them.
struct Candidate {
  std::uint64_t size = 0;
  bool is_local = false;
  std::string_view name;

  auto rank() const {
    return std::tuple(size, !name.starts_with("__vdso_"), name.find_first_not_of('_'), is_local,
                      name.size(), name);
  }
};

void find_candidates(Elf* elf, Elf_Scn* table, std::size_t names, const Symbols& symbols,
                     std::map<std::uint64_t, Candidate>& best) {
  Elf_Data* data = elf_getdata(table, nullptr);
  GElf_Sym entry{};
  for (int index = 0; gelf_getsym(data, index, &entry) != nullptr; ++index) {
    const int type = GELF_ST_TYPE(entry.st_info);
    if ((type != STT_FUNC && type != STT_GNU_IFUNC) || entry.st_shndx == SHN_UNDEF) continue;
    for (auto at = symbols.lower_bound(entry.st_value);
         at != symbols.end() && at->first - entry.st_value < entry.st_size; ++at) {
      const char* name = elf_strptr(elf, names, entry.st_name);
      if (name == nullptr || *name == 0) break;
      const Candidate candidate{entry.st_size, GELF_ST_BIND(entry.st_info) == STB_LOCAL, name};
      const auto [known, is_first] = best.try_emplace(at->first, candidate);
      if (!is_first && candidate.rank() < known->second.rank()) known->second = candidate;
    }
  }
}

}  // namespace

void ElfFile::End::operator()(Elf* elf) const { elf_end(elf); }

std::optional<ElfFile> ElfFile::read(const OpenFile& file) {
  elf_version(EV_CURRENT);
  ElfFile result;
  result.fd_ = Fd(fcntl(file.fd.get(), F_DUPFD_CLOEXEC, 0));
  result.elf_.reset(elf_begin(result.fd(), ELF_C_READ, nullptr));
  Elf* elf = result.elf();
  std::size_t segments = 0;
  std::size_t names = 0;
  if (elf_kind(elf) != ELF_K_ELF || elf_getphdrnum(elf, &segments) != 0 || segments > kMaxHeaders ||
      elf_getshdrstrndx(elf, &names) != 0) {
    return std::nullopt;
  }
  std::uint64_t table_bytes = 0;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) return std::nullopt;
    if (header.sh_type == SHT_PROGBITS || header.sh_type == SHT_NOBITS) continue;
    table_bytes += std::min(unpacked_size(result.fd_, elf, header), kMaxTableBytes);
    if (table_bytes >= kMaxTableBytes) return std::nullopt;
  }
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const std::string_view name = section_name(elf, header);
    if (header.sh_type == SHT_NOBITS) continue;
    result.has_lines_ |= name == ".debug_line";
    // libdw also reads sections with names such as .zdebug_info and .gnu.debuglto_.debug_info.
    if (name.find("debug") == name.npos && name != ".gdb_index") continue;
    // If libdw unpacked the table of section names, sections would get past the checks by name.
    if (elf_ndxscn(section) == names) return std::nullopt;
    std::uint64_t size = unpacked_size(result.fd_, elf, header);
    if (name.starts_with(".z")) size = std::max(size, zdebug_size(result.fd_, header));
    result.debug_bytes_ += std::min(size, kMaxDebugBytes);
  }
  result.has_lines_ &= result.debug_bytes_ < kMaxDebugBytes;
  return result;
}

std::string hexadecimal(const void* bytes, std::ptrdiff_t size) {
  if (size <= 0 || size > kMaxBuildIdBytes) return {};
  const auto* first = static_cast<const unsigned char*>(bytes);
  return fmt::format("{:02x}", fmt::join(first, first + size, ""));
}

std::string ElfFile::build_id() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf(), &bytes);
  return hexadecimal(bytes, size);
}

std::optional<std::uint64_t> ElfFile::address_of(std::uint64_t offset) const {
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(elf(), index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_LOAD && offset >= segment.p_offset &&
        offset - segment.p_offset < segment.p_filesz) {
      return offset - segment.p_offset + segment.p_vaddr;
    }
  }
  return std::nullopt;
}

std::vector<GElf_Phdr> ElfFile::segments() const {
  std::vector<GElf_Phdr> loaded;
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(elf(), index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_LOAD) loaded.push_back(segment);
  }
  return loaded;
}

Elf_Scn* ElfFile::find_section(std::string_view name, GElf_Shdr& header) const {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf(), section)) != nullptr;) {
    gelf_getshdr(section, &header);
    if (section_name(elf(), header) == name) return section;
  }
  return nullptr;
}

std::string_view ElfFile::section(std::string_view name) const {
  GElf_Shdr header{};
  Elf_Scn* section = find_section(name, header);
  const Elf_Data* data = header.sh_size < kMaxTableBytes ? elf_rawdata(section, nullptr) : nullptr;
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

void ElfFile::hide_section(std::string_view name) const {
  GElf_Shdr header{};
  Elf_Scn* section = find_section(name, header);
  header.sh_type = SHT_NOBITS;
  gelf_update_shdr(section, &header);
}

bool ElfFile::has_unterminated_debug_strings() const {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf(), section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const std::string_view name = section_name(elf(), header);
    const bool holds_strings = name.ends_with("_str") || name.ends_with("_str.dwo");
    if (!holds_strings || name.find("debug") == name.npos) continue;
    const Elf_Data* data = elf_getdata(section, nullptr);
    if (data == nullptr || data->d_buf == nullptr || data->d_size == 0) continue;
    if (static_cast<const char*>(data->d_buf)[data->d_size - 1] != 0) return true;
  }
  return false;
}

void ElfFile::name_functions(Symbols& symbols) const {
  std::map<std::uint64_t, Candidate> best;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf(), section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    find_candidates(elf(), section, header.sh_link, symbols, best);
  }
  // Neighbouring addresses are mostly in one function, whose name is then demangled only once.
  const char* last_name = nullptr;
  std::string last_function;
  for (const auto& [address, candidate] : best) {
    std::string& function = symbols.at(address).function;
    if (!function.empty()) continue;
    if (std::exchange(last_name, candidate.name.data()) != candidate.name.data()) {
      // A versioned symbol has a suffix such as @@GLIBC_2.14.
      last_function = demangled(candidate.name.substr(0, candidate.name.find('@', 1)));
    }
    function = last_function;
  }
}

}  // namespace llc
