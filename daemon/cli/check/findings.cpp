#include "cli/check/findings.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include "base/files.h"
#include "base/text.h"
#include "events/pmu.h"
#include "helper/privileges.h"
#include "resctrl/tree.h"
#include "workloads/cgroup_tree.h"

namespace llc {
namespace {

class Examiner {
 public:
  Examiner(const Config& config, const Snapshot& trial) : paths_(config.paths), trial_(trial) {}

  std::vector<Finding> findings() {
    kernel();
    permissions();
    events();
    cgroups_and_resctrl();
    for (const Error& problem : trial_.problems) {
      if (std::ranges::count(found_, problem.message, &Finding::detail) == 0) {
        warn("measuring", problem);
      }
    }
    const Error state = trial_.not_ready.value_or(
        Error{fmt::format("the daemon would measure on {} of {} CPUs, in {} mode", trial_.attached,
                          trial_.topology.cpus.size(), mode_name(trial_.mode))});
    require("ready", !trial_.not_ready, state.message, state.remedy);
    return std::move(found_);
  }

 private:
  void pass(const std::string& name, const std::string& detail) {
    found_.push_back({name, "ok", detail});
  }
  void warn(const std::string& name, const Error& error) {
    found_.push_back({name, "warn", error.message, error.remedy});
  }

  void require(const std::string& name, bool met, const std::string& detail,
               const std::string& remedy) {
    if (met) return pass(name, detail);
    found_.push_back({name, trial_.not_ready ? "fail" : "warn", detail, remedy});
  }

  void kernel() {
    utsname system{};
    uname(&system);
    require("kernel", kernel_is_at_least(5, 10),
            fmt::format("Linux {} on {}", system.release, system.machine),
            "Upgrade to Linux 5.10 or later");
    const std::string btf = paths_.sysfs + "/kernel/btf/vmlinux";
    const bool has_btf = access(btf.c_str(), F_OK) == 0;
    require("btf", has_btf, printable(btf) + (has_btf ? " is there" : " is missing"),
            "Use a kernel built with CONFIG_DEBUG_INFO_BTF");
    const std::string modes =
        read_value(paths_.sysfs + "/kernel/security/lockdown").value_or("[none]");
    const std::string mode = printable(split(split(modes, '[').back(), ']').front());
    require("lockdown", mode != "confidentiality", mode,
            "Boot with lockdown=integrity, which lets BPF programs read the kernel's memory");
  }

  void permissions() {
    const bool admin = has_capability(CAP_SYS_ADMIN);
    const bool enough = admin || (has_capability(CAP_BPF) && has_capability(CAP_PERFMON));
    const char* lesser = enough ? "CAP_BPF and CAP_PERFMON" : "CAP_BPF or CAP_PERFMON is missing";
    require("privileges", enough, admin ? "CAP_SYS_ADMIN" : lesser,
            "Run as root, or with those two capabilities");
    const auto level = read_integer(paths_.procfs + "/sys/kernel/perf_event_paranoid");
    if (!level) {
      return require("paranoid", false, level.error().message,
                     "Use a kernel built with CONFIG_PERF_EVENTS");
    }
    require(
        "paranoid", *level < 3 || admin, fmt::format("kernel.perf_event_paranoid is {}", *level),
        "Above 2 it takes CAP_SYS_ADMIN to open an event; run as root, or as the packaged service");
  }

  void events() {
    std::vector<std::string> pmus;
    for (const Pmu& pmu : core_pmus(paths_)) pmus.push_back(pmu.name);
    require(
        "pmu", !pmus.empty(),
        fmt::format("{} on {}",
                    pmus.empty() ? "no hardware counters" : fmt::to_string(fmt::join(pmus, ", ")),
                    trial_.cpu_model),
        "In a virtual machine, turn on the virtual PMU or choose an instance type that has one");
    for (const Event& event : trial_.events) {
      if (std::ranges::count(trial_.missing, event.name, &MissingEvent::name) > 0) continue;
      pass(event.name,
           fmt::format("{} on {}, level {}", event.spec, event.pmus(), level_name(event.level)));
    }
    for (const UncoreFigures& event : trial_.uncore) pass(event.name, event.spec + ", by socket");
    for (const MissingEvent& event : trial_.missing) {
      if (event.is_of_pair()) {
        require(event.name, false, event.reason.message, event.reason.remedy);
      } else {
        warn(event.name, event.reason);
      }
    }
  }

  void cgroups_and_resctrl() {
    const auto mount = find_cgroup2(paths_);
    if (const auto problem = mount ? partial_view(*mount) : mount.error()) {
      warn("cgroups", *problem);
    } else {
      pass("cgroups", fmt::format("{}, at {}", *mount == paths_.cgroupfs ? "unified" : "hybrid",
                                  printable(*mount)));
    }
    const auto features = resctrl_features(paths_.resctrl);
    if (features) {
      pass("resctrl", printable(fmt::to_string(fmt::join(*features, ", "))));
    } else {
      warn("resctrl", features.error());
    }
  }

  const Paths& paths_;
  const Snapshot& trial_;
  std::vector<Finding> found_;
};

}  // namespace

std::vector<Finding> examine(const Config& config, const Snapshot& trial) {
  return Examiner(config, trial).findings();
}

}  // namespace llc
