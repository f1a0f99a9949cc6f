#pragma once

#include <fmt/core.h>

#include "base/cpu_list.h"
#include "base/paths.h"
#include "support/temp_tree.h"

namespace llc {

// The sysfs and procfs of a machine that is not at hand.
class FixtureHost : public TempTree {
 public:
  // The CPUs are split evenly among the sockets, each of which has one L3.
  explicit FixtureHost(int cpus = 4, int sockets = 1) {
    for (const char* list : {"online", "possible", "present"}) {
      cpu_list(list, fmt::format("0-{}", cpus - 1));
    }
    for (int cpu = 0; cpu < cpus; ++cpu) {
      const int socket = cpu * sockets / cpus;
      write(fmt::format("sys/devices/system/cpu/cpu{}/topology/physical_package_id", cpu),
            std::to_string(socket));
      cache(cpu, 0, 2, cpu, "1024K");
      cache(cpu, 1, 3, socket, "32768K");
    }
  }

  Paths paths() const {
    return {path("proc"),    path("sys"),  path("cgroup"),
            path("resctrl"), path("pods"), path("containers")};
  }

  void cpu_list(const std::string& name, const std::string& cpus) const {
    write("sys/devices/system/cpu/" + name, cpus + "\n");
  }

  void intel(int model) const { x86("GenuineIntel", 6, model); }
  void amd(int family, int model) const { x86("AuthenticAMD", family, model); }
  void hygon() const { x86("HygonGenuine", 0x18, 1); }
  void arm(int part, int implementer = 0x41) const {
    write("proc/cpuinfo",
          fmt::format("processor\t: 0\nCPU implementer\t: {:#x}\nCPU part\t: {:#x}\n\n",
                      implementer, part));
    pmu("armv8_pmuv3_0", 8, {{"cpus", "0-3"}, {"format/event", "config:0-15"}});
  }

  void hybrid() const {
    intel(0x97);
    remove("sys/bus/event_source/devices/cpu");
    pmu("cpu_core", 4, {{"cpus", "0-1"}, {"format/event", "config:0-7"}});
    pmu("cpu_atom", 10, {{"cpus", "2-3"}, {"format/event", "config:0-7"}});
  }

  void pmu(const std::string& name, int type,
           const std::vector<std::pair<std::string, std::string>>& files) const {
    const std::string folder = "sys/bus/event_source/devices/" + name + "/";
    write(folder + "type", std::to_string(type));
    for (const auto& [file, text] : files) write(folder + file, text + "\n");
  }

 private:
  void x86(const char* vendor, int family, int model) const {
    write("proc/cpuinfo",
          fmt::format("processor\t: 0\nvendor_id\t: {}\ncpu family\t: {}\nmodel\t\t: {}\n"
                      "model name\t: some CPU\n\n",
                      vendor, family, model));
    pmu("cpu", 4,
        {{"format/event", family == 6 ? "config:0-7" : "config:0-7,32-35"},
         {"format/umask", "config:8-15"},
         {"format/edge", "config:18"},
         {"format/offcore_rsp", "config1:0-63"},
         {"events/cache-misses", "event=0x2e,umask=0x41"}});
  }

  void cache(int cpu, int index, int level, int id, const char* size) const {
    const std::string folder =
        fmt::format("sys/devices/system/cpu/cpu{}/cache/index{}/", cpu, index);
    write(folder + "level", std::to_string(level));
    write(folder + "type", "Unified\n");
    write(folder + "id", std::to_string(id));
    write(folder + "size", size);
    write(folder + "coherency_line_size", "64\n");
  }
};

}  // namespace llc
