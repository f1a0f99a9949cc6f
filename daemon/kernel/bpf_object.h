#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "model/collection_settings.h"
#include "types.h"

struct bpf_object;

namespace llc {

// One engine's programs and maps, in the kernel for as long as this lives.
class BpfObject {
 public:
  struct Sizes {
    std::uint32_t cpus = 0;  // one more than the highest possible id
    std::uint32_t rows = 0;
    std::uint32_t row_bytes = 0;
  };

  static Result<BpfObject> load(Mode mode, const llc_settings& settings, const Sizes& sizes);

  int map(const char* name) const;
  int program(const std::string& name) const;

 private:
  struct Close {
    void operator()(bpf_object* object) const;
  };

  std::unique_ptr<bpf_object, Close> object_;
};

std::string sampler_name(std::size_t event);

}  // namespace llc
