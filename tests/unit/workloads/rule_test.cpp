#include "workloads/rule.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "base/text.h"
#include "workloads/filters.h"
#include "workloads/identity.h"
#include "workloads/pod_names.h"

namespace llc {
namespace {

Workload under(std::vector<CgroupRule> rules, const std::string& path) {
  return Layouts({.rules = std::move(rules)}).identify(path).workload;
}

}  // namespace

TEST(Layouts, EachSlurmJobIsAWorkload) {
  for (const std::string scope :
       {"/system.slice/slurmstepd.scope", "/system.slice/node1_slurmstepd.scope",
        "/hpc.slice/slurmstepd.scope"}) {
    for (const auto& [folder, name] : {std::pair("/job_101", "slurm 101"),
                                       {"/job_102", "slurm 102"},
                                       {"/sEKNKTV3WPV500", "slurm sEKNKTV3WPV500"}}) {
      for (const char* step : {"/step_0/user/task_0", "/step_batch/slurm", "/step_extern"}) {
        const Workload job = under({}, scope + folder + step);
        EXPECT_EQ(job.path, scope + folder);
        EXPECT_EQ(job.name(), name);
      }
    }
    EXPECT_EQ(under({}, scope + "/system").path, scope);
  }
}

TEST(Layouts, EachProxmoxGuestIsAWorkload) {
  for (const char* unit : {"/system.slice/nginx.service", "/init.scope", ""}) {
    const Workload guest = under({}, std::string("/lxc/101/ns") + unit);
    EXPECT_EQ(guest.path, "/lxc/101");
    EXPECT_EQ(guest.container, "101");
    EXPECT_EQ(guest.name(), "proxmox 101");
  }
  EXPECT_EQ(under({}, "/qemu.slice/100.scope").name(), "proxmox 100");
  EXPECT_EQ(under({}, "/lxc/101x").runtime, "");
}

TEST(Layouts, GiveTheInnermostSliceAndAUnitsTemplate) {
  const Workload getty = under({}, "/system.slice/system-getty.slice/getty@tty1.service");
  EXPECT_EQ(getty.slice, "system-getty.slice");
  EXPECT_EQ(getty.owner, "getty@.service");
  EXPECT_EQ(under({}, "/system.slice/web.service/inner.slice").slice, "system.slice");
  EXPECT_EQ(under({}, "/system.slice/web.service").owner, "");
  EXPECT_EQ(under({}, "/jobs/one").slice, "");
  // Machines that share a template have nothing else in common.
  EXPECT_EQ(under({}, "/machine.slice/systemd-nspawn@box.service").owner, "");
}

TEST(PodOwner, IsGuessedFromThePodsName) {
  const std::string long_name(50, 'a');
  const std::map<std::string, std::string> owners{
      {"cart-7d9f8b6c5d-x2k4p", "cart"},
      {"cart-v2-5f6d8c-zzzzz", "cart-v2"},
      {"node-exporter-9xq7w", "node-exporter"},
      {"redis-cache-12", "redis-cache"},
      {"backup-29012345-b7kq2", "backup"},
      {"backup-29012345-3-b7kq2", "backup"},
      {long_name + "-7d9f8b6x2k4p", long_name},
      {long_name + "-2901234x2k4p", long_name},
      {std::string(58, 'a') + "x2k4p", std::string(58, 'a')},
      {"debug-shell", ""},
      {"web", ""}};
  for (const auto& [pod, owner] : owners) EXPECT_EQ(owner_of_pod(pod), owner) << pod;
}

TEST(Rules, SplitAUnitAndNameEachPart) {
  const std::string unit = "/system.slice/postgresql.service";
  const CgroupRule rule{R"(^/system\.slice/postgresql\.service/[^/]+)"};
  const Workload part = under({rule}, unit + "/orders/worker");
  EXPECT_EQ(part.path, unit + "/orders");
  EXPECT_EQ(part.unit, "postgresql.service");
  EXPECT_EQ(part.name(), "postgresql.service/orders");
  EXPECT_EQ(under({rule}, unit).name(), "postgresql.service");
  EXPECT_EQ(under({rule}, unit + "/\xff/x").path, unit + "/\\xff");
}

TEST(Rules, AMatchIsWidenedToWholeFoldersFromTheRoot) {
  for (const char* pattern : {"^/a/jo", "ob", "/jobs/", "^/a/jobs"}) {
    EXPECT_EQ(under({{pattern}}, "/a/jobs/x.scope").path, "/a/jobs") << pattern;
  }
  EXPECT_EQ(under({{"^"}}, "/a").path, "/");
}

TEST(Rules, MergeUnderANameWithCapturedGroups) {
  const Workload merged = under({{R"(^/system\.slice/run-r[^/]+\.scope)", "ad-hoc-jobs"}},
                                "/system.slice/run-r1.scope");
  EXPECT_EQ(merged, (Workload{.path = "ad-hoc-jobs", .found_at = "/system.slice/run-r1.scope"}));
  EXPECT_EQ(merged.name(), "ad-hoc-jobs");
  EXPECT_EQ(under({{R"(^/(\w+)-(\d+)(x)?)", "$2$3-${1}0-$$"}}, "/team-7/a").path, "7-team0-$");
}

TEST(Rules, TheFirstWinsAndAllComeBeforeTheLayouts) {
  const std::string container = "/docker/" + std::string(64, 'a');
  EXPECT_EQ(under({{"nothing", "a"}, {"docker", "b"}, {"docker", "c"}}, container).path, "b");
  EXPECT_EQ(under({{"^/docker/[^/]+/[^/]+"}}, container + "/db").name(), "docker aaaaaaaaaaaa/db");
}

TEST(Rules, ACapturedNameThatCouldCollideIsReplacedByThePath) {
  EXPECT_EQ(under({{"^/jobs/([^/]+)", "$1"}}, "/jobs/other/x").path, "/jobs/other");
  EXPECT_EQ(under({{"^/jobs(/[^/]+)", "$1"}}, "/jobs/web").path, "/jobs/web");
  EXPECT_EQ(under({{"^/jobs/(x)?y", "$1"}}, "/jobs/y").path, "/jobs/y");
  EXPECT_EQ(under({{R"(^/(\C))", "$1"}}, "/é").path, "/é");
}

RC_GTEST_PROP(RuleProperty, CgroupsWithOneLabelAgreeOnAllOtherLabels, ()) {
  const std::vector<std::string> folders{"a.service", "b@1.service", "s.slice", "other",
                                         "lxc",       "101",         "\xff",    "lxc.payload.x"};
  const std::vector<std::string> patterns{"^/([^/]+)", "(/[^/]+)$", R"((\.service)/.)", "(e)",
                                          "()"};
  const std::vector<std::string> names{"", "$1", "x", "${1}r"};
  CgroupSettings settings{.depth = *rc::gen::inRange(1, 4)};
  for (int i = *rc::gen::inRange(0, 3); i > 0; --i) {
    settings.rules.push_back({*rc::gen::elementOf(patterns), *rc::gen::elementOf(names)});
  }
  const Layouts layouts(settings);
  std::map<std::string, Workload> by_label;
  for (int i = 0; i < 10; ++i) {
    std::string path;
    for (int depth = *rc::gen::inRange(0, 5); depth > 0; --depth) {
      path += "/" + *rc::gen::elementOf(folders);
    }
    Workload workload = layouts.identify(path).workload;
    workload.found_at.clear();
    RC_ASSERT(!workload.path.empty() && workload.path != kOther);
    RC_ASSERT(printable_again(workload.name()) == workload.name());
    RC_ASSERT(by_label.try_emplace(workload.path, workload).first->second == workload);
  }
}

TEST(Filters, EveryLabelOfASelectorMustMatchInFull) {
  const auto kept = [](const Selector& selector) {
    Workload cart{.path = "/kubepods/x",
                  .unit = "crio-1.scope",
                  .container = "app",
                  .pod = "cart-0",
                  .pod_namespace = "shop",
                  .owner = "cart"};
    Filters({.include = {selector}, .keep = {selector}}).apply(cart);
    EXPECT_NE(cart.keep, cart.excluded);
    return cart.keep;
  };
  EXPECT_TRUE(kept({.pod_namespace = "shop", .owner = "cart"}));
  EXPECT_TRUE(kept({.pod = "cart-.*", .container = "app|db", .unit = "crio-.*"}));
  EXPECT_TRUE(kept({"pods"}));
  for (const SelectorLabel& label : kSelectorLabels) {
    Selector selector{.pod_namespace = "shop"};
    selector.*label.pattern = ".";
    EXPECT_FALSE(kept(selector)) << label.key;
  }
  EXPECT_FALSE(kept({.pod_namespace = ""}));
}

}  // namespace llc
