#include "workloads/container_names.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/temp_tree.h"
#include "workloads/lookup.h"
#include "workloads/resolver.h"

namespace llc {
namespace {

std::string container_id(int number) { return fmt::format("{:064x}", number); }

}  // namespace

TEST(ContainerNames, ComeFromEachRuntimesFilesOnlyIfAskedFor) {
  const TempTree host;
  host.write("cgroup.controllers", "");
  const Paths paths{.cgroupfs = host.root(), .docker = host.path("d"), .podman = host.path("p")};
  host.write("d/containers/" + container_id(1) + "/config.v2.json",
             R"({"MountPoints": {"/x": {"Name": "volume"}}, "Name": "/shop_web.1"})");
  const auto list = [](int number, const char* name) {
    return fmt::format(R"([7, {{"id": "0"}}, {{"id": "{}", "names": ["{}"]}}])",
                       container_id(number), name);
  };
  host.write("p/overlay-containers/containers.json", list(2, "db"));
  host.write("p/overlay-containers/volatile-containers.json", list(3, "once"));

  WorkloadResolver resolver({.exclude = {{.container = "once"}}, .container_names = true}, paths);
  EXPECT_EQ(resolver.name("/docker/" + container_id(1), {})->name(), "docker shop_web.1");
  EXPECT_EQ(resolver.name("/libpod-" + container_id(2), {})->name(), "podman db");
  EXPECT_TRUE(resolver.name("/libpod-" + container_id(3), {})->excluded);
  // A rootless container is in neither place, which is not a problem.
  EXPECT_EQ(resolver.name("/libpod-" + container_id(4), {})->name(), "podman 000000000000");
  EXPECT_EQ(resolver.name("/docker/" + container_id(4), {})->container, "");
  EXPECT_TRUE(resolver.problems().empty());
  EXPECT_EQ(WorkloadResolver({}, paths).name("/docker/" + container_id(1), {})->container, "");
}

TEST(ContainerNames, AMissingFolderIsReportedWithItsFlag) {
  const TempTree host;
  host.write("cgroup.controllers", "");
  WorkloadResolver resolver({.container_names = true},
                            {.cgroupfs = host.root(), .docker = host.path("none")});
  resolver.name("/docker/" + container_id(1), {});
  EXPECT_THAT(resolver.problems().at(0).remedy, testing::HasSubstr("--path.docker"));
}

TEST(ContainerNames, AFailedReadIsRetriedForAMinute) {
  for (const auto& [readable_from, expected] : {std::pair(30, "web"), {70, ""}}) {
    Result<std::string> answer = fail_errno("half written", EBADMSG);
    WorkloadResolver resolver({.container_names = true}, {.cgroupfs = "/nonexistent"},
                              [&](ContainerRuntime, const std::string&) { return answer; });
    WorkloadPtr workload;
    for (int second = 0; second < 80; ++second) {
      if (second == readable_from) answer = "web";
      workload = resolver.name("/docker/" + container_id(1), Time(std::chrono::seconds(second)));
    }
    EXPECT_EQ(workload->container, expected);
  }
}

TEST(ContainerNames, PodmansDefaultFolderMayBeMissing) {
  const TempTree host;
  host.write("cgroup.controllers", "");
  for (const auto& [folder, problems] : {std::pair(Paths{}.podman, 0), {"/mistyped", 1}}) {
    WorkloadResolver resolver({.container_names = true},
                              {.cgroupfs = host.root(), .podman = folder},
                              [](ContainerRuntime, const std::string&) -> Result<std::string> {
                                return fail_errno("missing", ENOENT);
                              });
    resolver.name("/libpod-" + container_id(1), {});
    EXPECT_EQ(resolver.problems().size(), problems);
  }
}

TEST(ContainerNames, AnythingButAValidNameIsRefused) {
  for (const std::string& text :
       {std::string(), std::string("[]"), std::string(R"({"Name": 5})"), std::string("{}"),
        std::string(R"({"Name": "/a\u001b"})"), R"({"Name": ")" + std::string(256, 'a') + "\"}",
        std::string(20'000, '[') + std::string(20'000, ']')}) {
    EXPECT_EQ(name_in_docker_config(text).error().code, EBADMSG);
  }
  EXPECT_EQ(name_in_podman_list(R"([{"id": "a", "names": []}])", "a").error().code, EBADMSG);
}

TEST(ContainerNames, ABurstOfContainersIsNamedOverSeveralTicks) {
  int asked = 0;
  WorkloadResolver resolver({.container_names = true}, {.cgroupfs = "/nonexistent"},
                            [&](ContainerRuntime /*runtime*/, const std::string& /*id*/) {
                              return Result<std::string>(std::to_string(++asked));
                            });
  for (const auto& [second, expected] : {std::pair(1, 32), {2, 40}, {3, 40}}) {
    for (int i = 0; i < 40; ++i) {
      resolver.name("/docker/" + container_id(i), Time(std::chrono::seconds(second)));
    }
    EXPECT_EQ(asked, expected);
  }
}

TEST(ContainerNames, AnExclusionByNameHoldsBeforeTheNameIsReadAndAcrossAReload) {
  const CgroupSettings settings{.exclude = {{.container = "secret"}, {.pod_namespace = "shop"}},
                                .container_names = true};
  WorkloadResolver resolver(settings, {.cgroupfs = "/nonexistent"},
                            [](ContainerRuntime, const std::string& id) {
                              return Result<std::string>(id.ends_with('0') ? "secret" : "web");
                            });
  int second = 0;
  const auto count_served = [&] {
    const Time now(std::chrono::seconds(++second));
    int served = 0;
    for (int i = 0; i < 64; ++i) {
      const WorkloadPtr workload = resolver.name("/docker/" + container_id(i), now);
      if (workload->excluded) continue;
      EXPECT_EQ(workload->container, "web");
      ++served;
    }
    return served;
  };
  EXPECT_EQ(count_served(), 30);
  EXPECT_EQ(count_served(), 60);
  resolver.reconfigure(settings);
  EXPECT_EQ(count_served(), 60);
}

TEST(ContainerNames, ASelectorIsNotCalledIdleWhileNamesWaitForTheirTurn) {
  const TempTree host;
  host.write("cgroup.controllers", "");
  CgroupSettings settings{.keep = {{.container = "typo"}}, .container_names = true};
  for (int i = 0; i < 40; ++i) {
    host.folder("docker/" + container_id(i));
    settings.keep.push_back({.container = container_id(i)});
  }
  WorkloadResolver resolver(settings, {.cgroupfs = host.root()},
                            [](ContainerRuntime, const std::string& id) { return id; });
  EXPECT_EQ(idle_filters(settings, resolver).size(), 0);
  EXPECT_EQ(idle_filters(settings, resolver).size(), 1);
}

}  // namespace llc
