#include "workloads/resolver.h"

#include <gmock/gmock.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/fixture_host.h"
#include "workloads/lookup.h"

namespace llc {
namespace {

using namespace std::chrono_literals;

// Makes the cgroup, and returns what the BPF program would report for it.
CgroupTrail make_cgroup(const TempTree& host, const std::string& mount,
                        std::filesystem::path path) {
  const auto id = [&] {
    struct stat status{};
    stat(host.folder(mount + path.string()).c_str(), &status);
    return status.st_ino;
  };
  CgroupTrail trail{id()};
  for (auto ancestor = trail.ancestors.begin(); path != "/" && ancestor != trail.ancestors.end();
       ++ancestor) {
    path = path.parent_path();
    *ancestor = static_cast<std::uint32_t>(id());
  }
  return trail;
}

std::string resolved(WorkloadResolver& resolver, const CgroupTrail& trail) {
  return resolver.resolve({&trail, 1}, {}).at(0)->path;
}

}  // namespace

TEST(Resolver, FindsCgroupsOnUnifiedAndHybridHosts) {
  for (const std::string mount : {"cgroup", "cgroup/unified"}) {
    const FixtureHost host(1);
    host.write(mount + "/cgroup.controllers", "");
    WorkloadResolver resolver({}, host.paths());
    EXPECT_EQ(resolved(resolver, make_cgroup(host, mount, "/")), "/");
    EXPECT_EQ(resolved(resolver, make_cgroup(host, mount, "/system.slice/a.service/x")),
              "/system.slice/a.service");
    EXPECT_EQ(resolved(resolver, make_cgroup(host, mount, "/1/2/3/4/5/6/7/8/9/10/deep.scope")),
              "/1/2/3/4/5/6/7/8/9/10/deep.scope");
    const CgroupTrail gone = make_cgroup(host, mount, "/jobs/batch/one");
    host.remove(mount + "/jobs/batch");
    EXPECT_EQ(resolved(resolver, gone), "/jobs");
    EXPECT_EQ(resolved(resolver, {1, {2}}), kOther);
    EXPECT_TRUE(resolver.problems().empty());
  }
}

TEST(Resolver, SaysThatCgroupMetricsAreOffOnAVersion1Host) {
  const FixtureHost host(1);
  host.folder("cgroup/memory");
  WorkloadResolver resolver({}, host.paths());
  EXPECT_EQ(resolved(resolver, {1}), kOther);
  EXPECT_THAT(resolver.problems().at(0).message, testing::HasSubstr("cgroup metrics are off"));
}

TEST(Resolver, RecoversOnceAFolderCanBeListed) {
  const FixtureHost host(1);
  host.write("cgroup/cgroup.controllers", "");
  const CgroupTrail trail = make_cgroup(host, "cgroup", "/a.service");
  WorkloadResolver resolver({}, host.paths());
  chmod(host.path("cgroup").c_str(), 0);
  setfsuid(65534);  // root would list it all the same
  EXPECT_EQ(resolved(resolver, trail), "/");
  setfsuid(geteuid());
  chmod(host.path("cgroup").c_str(), 0700);
  EXPECT_EQ(resolved(resolver, trail), "/a.service");
  EXPECT_THAT(resolver.problems().at(0).message, testing::HasSubstr("cannot list"));
  resolver.resolve({}, Time(2min));
  EXPECT_TRUE(resolver.problems().empty());
}

TEST(Resolver, ForgetsNamesOnAnIdleHostToo) {
  const FixtureHost host(1);
  host.write("cgroup/cgroup.controllers", "");
  WorkloadResolver resolver({}, host.paths());
  const std::weak_ptr<const Workload> named = resolver.name("/a.service", {});
  resolver.resolve({}, Time(20s));
  EXPECT_FALSE(named.expired());
  resolver.resolve({}, Time(1min));
  EXPECT_TRUE(named.expired());
}

TEST(Resolver, ForgetsNamesWhereOnlyResctrlAsksForThem) {
  const FixtureHost host(1);
  WorkloadResolver resolver({}, host.paths());
  const std::weak_ptr<const Workload> named = resolver.name("/a.service", {});
  resolver.name("/b.service", Time(20s));
  EXPECT_FALSE(named.expired());
  resolver.name("/b.service", Time(1min));
  EXPECT_TRUE(named.expired());
}

TEST(CgroupTree, ListsNoFolderTwiceForAThousandUnknownIds) {
  const TempTree host;
  std::vector<CgroupTrail> trails;
  for (int i = 0; i < 7000; ++i) {
    const CgroupTrail trail = make_cgroup(host, "", fmt::format("/s{}/c{}", i % 70, i));
    if (i < 1000) trails.push_back(trail);
  }
  for (int i = 0; i < 1000; i += 2) host.remove(fmt::format("s{}/c{}", i % 70, i));
  CgroupTree tree(host.root());
  const auto paths = tree.find(trails, {});
  EXPECT_EQ(*paths[0], "/s0");
  EXPECT_EQ(*paths[999], "/s19/c999");
  EXPECT_EQ(tree.folders_listed(), 71U);
  EXPECT_FALSE(tree.problem());
  tree.find({}, Time(2min));
  EXPECT_EQ(tree.size(), 1U);
}

TEST(Resolver, AppliesTheFilters) {
  const FixtureHost host(1);
  WorkloadResolver resolver({.include = {{"^/system"}}, .exclude = {{"cron"}}, .keep = {{"db"}}},
                            host.paths());
  EXPECT_TRUE(resolver.name("/user.slice", {})->excluded);
  EXPECT_TRUE(resolver.name("/system.slice/cron.service", {})->excluded);
  const WorkloadPtr kept = resolver.name("/system.slice/db.service", {});
  EXPECT_TRUE(kept->keep && !kept->excluded);
}

TEST(Resolver, AnIgnoredWorkloadKeepsItsSeriesAndAReloadChangesWhichItIs) {
  const FixtureHost host(1);
  WorkloadResolver resolver({.ignore = {{"cron"}}}, host.paths());
  const WorkloadPtr cron = resolver.name("/system.slice/cron.service", {});
  const WorkloadPtr db = resolver.name("/system.slice/db.service", {});
  EXPECT_TRUE(cron->ignored);
  EXPECT_FALSE(cron->excluded);
  EXPECT_FALSE(db->ignored);
  resolver.reconfigure({.ignore = {{.unit = "db.service"}}});
  EXPECT_FALSE(resolver.revise(cron)->ignored);
  EXPECT_TRUE(resolver.revise(db)->ignored);
  EXPECT_TRUE(resolver.name(db->path, {})->ignored);
}

TEST(Resolver, ARuleDoesNotDefeatAnExclusion) {
  const FixtureHost host(1);
  const std::string uid(32, 'c');
  host.folder("pods/secret_vault-0_" + uid);
  host.folder("pods/shop_cart-0_" + std::string(32, 'd'));
  const std::string pod = "/kubepods/pod" + uid + "/" + std::string(64, 'e');
  const std::string session = "/user.slice/user-7.slice/session-1.scope";
  CgroupSettings settings{.rules = {{.match = R"(user-(\d+))", .name = "user-$1"},
                                    {.match = "^/kubepods", .name = "pods"}}};
  WorkloadResolver resolver(settings, host.paths());
  const std::array before{resolver.name(session, {}), resolver.name(pod, {})};
  settings.exclude = {{R"(^/user\.slice/)"}, {.pod_namespace = "secret"}};
  resolver.reconfigure(settings);
  for (const WorkloadPtr& old : before) {
    EXPECT_FALSE(old->excluded);
    EXPECT_TRUE(resolver.revise(old)->excluded) << old->path;
    EXPECT_TRUE(resolver.name(old->found_at, {})->excluded) << old->path;
  }
  EXPECT_FALSE(resolver.name("/kubepods/pod" + std::string(32, 'd'), {})->excluded);
}

TEST(Resolver, APartThatIsSplitOffHasNoOwner) {
  const FixtureHost host(1);
  const std::string uid = "0b5e5a0c-1111-2222-3333-444455556666";
  host.folder("pods/shop_redis-0_" + uid);
  WorkloadResolver resolver({.rules = {{"/part$"}}}, host.paths());
  for (const std::string& whole :
       {std::string("/db@main.service"), "/kubepods/pod" + uid + "/" + std::string(64, 'e')}) {
    EXPECT_NE(resolver.name(whole, {})->owner, "");
    EXPECT_EQ(resolver.name(whole + "/part", {})->owner, "");
  }
}

TEST(Resolver, ACgroupThatIsKnownStillFollowsReloadsAndLateNames) {
  const FixtureHost host(1);
  host.write("cgroup/cgroup.controllers", "");
  const std::string hash(32, 'c');
  const std::array trails{
      make_cgroup(host, "cgroup", fmt::format("/kubepods/pod{}/{}", hash, std::string(64, 'e'))),
      make_cgroup(host, "cgroup", "/b.service"), make_cgroup(host, "cgroup", "/a.service")};
  WorkloadResolver resolver({}, host.paths());
  resolver.resolve(std::span(trails).last(1), {});
  EXPECT_EQ(resolver.resolve(trails, {})[0]->pod, "");
  host.folder("pods/kube-system_etcd_" + hash);
  const auto workloads = resolver.resolve(trails, Time(1s));
  EXPECT_EQ(workloads[0]->pod, "etcd");
  EXPECT_EQ(workloads[1]->path, "/b.service");
  EXPECT_EQ(workloads[2]->path, "/a.service");
  resolver.reconfigure({.exclude = {{"^/a"}}});
  EXPECT_TRUE(resolver.resolve(trails, Time(2s))[2]->excluded);
}

TEST(Resolver, RevisesAWorkloadAfterAReloadAndKeepsTheNamesOfAnEndedPod) {
  const FixtureHost host(1);
  const std::string uid = "0b5e5a0c-1111-2222-3333-444455556666";
  host.folder("pods/shop_cart-7d9f8b6c5d-x2k4p_" + uid);
  WorkloadResolver resolver({}, host.paths());
  const WorkloadPtr pod = resolver.name("/kubepods/pod" + uid + "/" + std::string(64, 'e'), {});
  const WorkloadPtr deep = resolver.name("/a/b/c", {});
  const WorkloadPtr whole = resolver.name("/db.service/orders", {});
  EXPECT_EQ(pod->runtime, "");
  host.remove("pods");
  resolver.reconfigure({.depth = 2,
                        .rules = {{"^/db.service/."}},
                        .exclude = {{.pod_namespace = "shop", .owner = "cart"}}});
  EXPECT_TRUE(resolver.revise(pod)->excluded);
  EXPECT_EQ(resolver.revise(deep)->path, "/a/b");
  EXPECT_EQ(resolver.revise(whole)->path, "/db.service/orders");
  EXPECT_EQ(resolver.revise(other_workload()), other_workload());
}

TEST(Resolver, NamesPodsFromTheLogFoldersAsTheyAppear) {
  const FixtureHost host(1);
  host.write("cgroup/cgroup.controllers", "");
  const std::string hash(32, 'c');  // a static pod's
  const std::string id(64, 'e');
  const std::string path = fmt::format("/kubepods/pod{}/{}", hash, id);
  WorkloadResolver resolver({}, host.paths());
  EXPECT_EQ(resolver.name(path, {})->pod, "");
  EXPECT_THAT(resolver.problems().at(0).remedy, testing::HasSubstr("--path.podlogs"));
  host.folder("pods/kube-system_etcd-node1_" + hash);
  host.folder("containers");
  EXPECT_EQ(resolver.name(path, Time(1s))->name(), "kube-system/etcd-node1");
  host.write("containers/etcd-node1_kube-system_etcd-main-" + id.substr(0, 40) + ".log", "");
  EXPECT_EQ(resolver.name(path, Time(2s))->name(), "kube-system/etcd-node1/etcd-main");
  EXPECT_TRUE(resolver.problems().empty());
}

TEST(Resolver, AKataVirtualMachineOutsideItsPodsCgroupIsThatPod) {
  const std::string id(64, 'e');
  for (const std::string& sandbox :
       {"/kubepods/pod0b5e5a0c-1111-2222-3333-444455556666/kata_" + id,
        "/kubepods-pod0b5e5a0c_1111_2222_3333_444455556666.slice/cri-containerd-" + id +
            ".scope"}) {
    const FixtureHost host(1);
    host.write("cgroup/cgroup.controllers", "");
    host.folder("cgroup" + sandbox);
    host.folder("cgroup/kata_overhead/" + id);
    host.folder("pods/shop_cart-0_0b5e5a0c-1111-2222-3333-444455556666");
    WorkloadResolver resolver({}, host.paths());
    const WorkloadPtr machine = resolver.name("/kata_overhead/" + id, {});
    EXPECT_EQ(machine->name(), "shop/cart-0");
    EXPECT_EQ(resolver.name("/kata_overhead/" + std::string(64, 'f'), {})->name(),
              "kata ffffffffffff");
    const CgroupFolders whole = find_cgroups("shop/cart-0", {}, host.paths()).value();
    EXPECT_TRUE(whole.contains(machine->path) && whole.contains(sandbox));
    resolver.reconfigure({.exclude = {{.pod_namespace = "shop"}}});
    EXPECT_TRUE(resolver.name(machine->path, {})->excluded);
  }
}

TEST(Resolver, ANameThatCouldNotBeReadForAWhileIsStillAskedFor) {
  const FixtureHost host(1);
  const std::string hash(32, 'c');
  const std::string path = fmt::format("/kubepods/pod{}/{}", hash, std::string(64, 'e'));
  Result<std::vector<std::string>> folders = fail_errno("no answer", EAGAIN);
  WorkloadResolver resolver({}, host.paths(), {}, [&](LogFolder) { return folders; });
  for (Duration now = 0s; now < 5min; now += 10s)
    EXPECT_EQ(resolver.name(path, Time(now))->pod, "");
  folders = std::vector{"kube-system_etcd_" + hash};
  EXPECT_EQ(resolver.name(path, Time(5min))->pod, "etcd");
}

TEST(Resolver, APodThatCannotBeNamedIsExcludedIfItsNameMightExcludeIt) {
  const FixtureHost host(1);
  const std::string hash(32, 'c');
  const std::string path = fmt::format("/kubepods/pod{}/{}", hash, std::string(64, 'e'));
  const CgroupSettings settings{.exclude = {{.pod_namespace = "private"}}};
  Result<std::vector<std::string>> folders = fail_errno("no folder", ENOENT);
  const auto list = [&](LogFolder) { return folders; };
  WorkloadResolver blind(settings, host.paths(), {}, list);
  for (Duration now = 0s; now < 2min; now += 10s)
    EXPECT_TRUE(blind.name(path, Time(now))->excluded);
  EXPECT_THAT(blind.problems().back().message, testing::HasSubstr("count as `other`"));
  EXPECT_FALSE(blind.name("/web.service", Time(2min))->excluded);

  folders = std::vector{"shop_cart_" + hash};
  WorkloadResolver resolver(settings, host.paths(), {}, list);
  EXPECT_FALSE(resolver.name(path, {})->excluded);
  folders = fail_errno("no answer", EAGAIN);
  resolver.reconfigure(settings);
  EXPECT_EQ(resolver.name(path, Time(1s))->pod, "cart");
}

TEST(Resolver, SaysWhenAHybridHostHasContainersInVersion1Alone) {
  const FixtureHost host(1);
  host.write("cgroup/unified/cgroup.controllers", "");
  host.folder("cgroup/unified/system.slice/db.service");
  host.write("cgroup/cpu/system.slice/db.service/part/cgroup.procs", "7\n");
  const std::string container = "cgroup/memory/docker/" + std::string(64, 'e');
  host.write(container + "/cgroup.procs", "");
  host.write("cgroup/memory/agent/cgroup.procs", "9\n");
  WorkloadResolver resolver({}, host.paths());
  resolver.look_at_version_1({});
  EXPECT_TRUE(resolver.problems().empty());
  host.write(container + "/cgroup.procs", "8\n");
  resolver.look_at_version_1(Time(1min));
  EXPECT_THAT(resolver.problems().at(0).message,
              testing::HasSubstr("in /docker have only cgroups of version 1"));
}

TEST(Resolver, AKataMachineFindsAPodWhoseCgroupComesLater) {
  const FixtureHost host(1);
  const std::string id(64, 'e');
  const std::string hash(32, 'c');
  host.write("cgroup/cgroup.controllers", "");
  host.folder("pods/shop_cart_" + hash);
  WorkloadResolver resolver({}, host.paths());
  EXPECT_EQ(resolver.name("/kata_overhead/" + id, {})->pod, "");
  host.folder("cgroup/kubepods/pod" + hash + "/kata_" + id);
  EXPECT_EQ(resolver.name("/kata_overhead/" + id, Time(5s))->pod, "cart");
}

TEST(Resolver, ASlotGetsItsJobsIdOnceThereIsOneAndNeverAnOwner) {
  const FixtureHost host(1);
  const std::string uid = "0b5e5a0c-1111-2222-3333-444455556666";
  const std::string slot = "/kubepods/pod" + uid + "/htcondor/execute_slot1_3@node1";
  host.write("cgroup/cgroup.controllers", "");
  host.folder("pods/batch_worker-0_" + uid);
  WorkloadResolver resolver({}, host.paths());
  EXPECT_EQ(resolver.name(slot, {})->container_id, "");
  const CgroupTrail job = make_cgroup(host, "cgroup", slot);
  const WorkloadPtr named = resolver.name(slot, Time(1s));
  EXPECT_EQ(named->container_id, std::to_string(job.id));
  EXPECT_EQ(named->pod, "worker-0");
  EXPECT_EQ(named->owner, "");
}

}  // namespace llc
