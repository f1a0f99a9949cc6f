#include "kernel/bpf_object.h"

#include <bpf/libbpf.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/log.h"
#include "base/text.h"
#include "count.skel.h"
#include "sample.skel.h"

namespace llc {
namespace {

int log_libbpf(libbpf_print_level level, const char* format, va_list arguments) {
  if (level == LIBBPF_DEBUG) return 0;
  char* start = nullptr;
  if (vasprintf(&start, format, arguments) < 0) return 0;
  const std::unique_ptr<char, decltype(&std::free)> owner(start, std::free);
  // The verifier's reason comes at the end of megabytes.
  const std::string_view text = trim(start);
  log(LogLevel::debug, text.substr(text.size() - std::min<std::size_t>(text.size(), 4096)));
  return 0;
}

Error explain_load_failure(int code) {
  Error error = fail_errno("cannot load the BPF programs", code).value();
  error.remedy = code == EPERM
                     ? "Run as root, or with CAP_BPF and CAP_PERFMON"
                     : "They need Linux 5.10 or later with BTF, outside lockdown=confidentiality; "
                       "--log.level=debug shows the kernel's reason";
  return error;
}

}  // namespace

std::string sampler_name(std::size_t event) { return "llc_sample_" + std::to_string(event); }

void BpfObject::Close::operator()(bpf_object* object) const { bpf_object__close(object); }

Result<BpfObject> BpfObject::load(Mode mode, const llc_settings& settings, const Sizes& sizes) {
  libbpf_set_print(log_libbpf);
  std::size_t size = 0;
  const void* elf =
      mode == Mode::sample ? llc_sample__elf_bytes(&size) : llc_count__elf_bytes(&size);
  const bpf_object_open_opts options{.sz = sizeof options, .object_name = "llc"};
  BpfObject loaded;
  loaded.object_.reset(bpf_object__open_mem(elf, size, &options));
  bpf_object* object = loaded.object_.get();
  if (object == nullptr) return fail(explain_load_failure(errno));

  const auto find = [&](const char* name) { return bpf_object__find_map_by_name(object, name); };
  bpf_map__set_initial_value(find(".rodata"), &settings, sizeof settings);
  bpf_map__set_max_entries(find("llc_rows"), sizes.rows);
  bpf_map__set_value_size(find("llc_rows"), sizes.row_bytes);
  bpf_map__set_max_entries(find("llc_cpus"), sizes.cpus);
  bpf_map__set_value_size(find("llc_cpus"), sizeof(llc_cpu));
  if (mode == Mode::count) {
    bpf_map__set_max_entries(find("llc_counters"), sizes.cpus * settings.events);
  } else {
    for (std::size_t unused = settings.events; unused < LLC_MAX_EVENTS; ++unused) {
      bpf_program__set_autoload(
          bpf_object__find_program_by_name(object, sampler_name(unused).c_str()), false);
    }
  }
  if (bpf_object__load(object) != 0) return fail(explain_load_failure(errno));
  return loaded;
}

int BpfObject::map(const char* name) const {
  return bpf_object__find_map_fd_by_name(object_.get(), name);
}

int BpfObject::program(const std::string& name) const {
  return bpf_program__fd(bpf_object__find_program_by_name(object_.get(), name.c_str()));
}

}  // namespace llc
