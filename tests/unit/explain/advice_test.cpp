#include "explain/advice.h"

#include <gmock/gmock.h>
#include <yaml-cpp/yaml.h>

#include "base/text.h"

namespace llc {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

// Each cache has four CPUs. Caches 0 to 2 are in one NUMA node, and cache 3 in another. batch harms
// web on cache 0.
class AdviceTest : public testing::Test {
 protected:
  AdviceTest() {
    for (int cpu = 0; cpu < 16; ++cpu) {
      snapshot_.topology.cpus.push_back({cpu, cpu / 4, 0});
      scene_.idle[cpu] = 1;
    }
    for (int cache = 0; cache < 4; ++cache) {
      snapshot_.topology.caches.push_back({cache});
      snapshot_.figures.caches.push_back({other_workload(), cache});
    }
    scene_.numa_nodes = {cpus("0-11"), cpus("12-15")};
    scene_.has_cpusets = true;
    scene_.victim = subject({.path = "/system.slice/web.service", .unit = "web.service"});
    scene_.suspect = subject({.path = "/system.slice/batch.service", .unit = "batch.service"});
    use(scene_.victim.workload, 0, 1e7, 0.5);
    use(scene_.suspect->workload, 0, 5e7, 0.1);
  }

  static CpuList cpus(const char* text) { return parse_cpu_list(text).value(); }

  static Subject subject(Workload workload) {
    const std::string folder = "/sys/fs/cgroup" + original_bytes(workload.path);
    return {.workload = std::make_shared<const Workload>(std::move(workload)),
            .folder = folder,
            .times = CpuTimes{.used = 2},
            .allowed = {.cpus = cpus("0-15")}};
  }

  void use(const WorkloadPtr& workload, int cache, double references, double hit_ratio) {
    snapshot_.figures.caches.push_back(
        {workload, cache, {references, references * (1 - hit_ratio)}});
  }

  WorkloadPtr tenant(const char* path, int cache, double references, double hit_ratio) {
    WorkloadPtr workload = subject({.path = path}).workload;
    use(workload, cache, references, hit_ratio);
    return workload;
  }

  std::vector<Advice> advice() {
    snapshot_.findings.open = {{.workload = scene_.victim.workload,
                                .cost = 0.2,
                                .cause = Cause::neighbor,
                                .suspects = {{scene_.suspect->workload, 0, 1}},
                                .usual_hit_ratio = 0.95}};
    return advise(snapshot_, scene_, snapshot_.findings.open.data(), Cause::neighbor);
  }
  std::string text() { return advice().at(0).text; }
  std::string run() { return advice().at(0).commands.run; }

  Snapshot snapshot_;
  Scene scene_;
};

TEST_F(AdviceTest, TheCacheWithLeastToLoseInItsOwnNodeIsChosen) {
  tenant("/db", 1, 5e6, 0.9);
  tenant("/stream", 2, 9e7, 0.01);
  const Advice move = advice().at(0);
  EXPECT_EQ(move.text, "Move batch.service to cache 2, where it would do least harm.");
  EXPECT_EQ(move.commands.run,
            "sudo systemctl set-property --runtime batch.service AllowedCPUs=8-11");
  EXPECT_EQ(move.commands.undo,
            "sudo systemctl set-property --runtime batch.service AllowedCPUs=0-15");
}

TEST_F(AdviceTest, AWorkloadThatHasLostBeforeIsSpared) {
  const WorkloadPtr touchy = tenant("/touchy", 1, 2e6, 0.9);
  tenant("/db", 2, 5e6, 0.9);
  EXPECT_THAT(text(), HasSubstr("to cache 1"));
  snapshot_.findings.ended = {
      {.workload = touchy, .end = 1, .cost = 0.3, .cause = Cause::neighbor}};
  EXPECT_THAT(text(), HasSubstr("to cache 2"));
}

TEST_F(AdviceTest, ItStaysWithinTheAllowedCpusAndUndoesToThem) {
  scene_.suspect->allowed = {.cpus = cpus("1,9-10,12"), .own_cpuset = cpus("1,9-10,12,20")};
  EXPECT_THAT(run(), testing::EndsWith("=9-10"));
  EXPECT_THAT(advice().at(0).commands.undo, testing::EndsWith("=1,9-10,12,20"));
  scene_.suspect->allowed.cpus = cpus("0-3,12-15");
  EXPECT_THAT(
      text(),
      HasSubstr("no good move on this host, because batch.service may run only on CPUs 0-3,12-15"));
}

TEST_F(AdviceTest, JustAfterTheMoveItOnlySaysToWait) {
  scene_.suspect->allowed.cpus = cpus("4-7");
  EXPECT_THAT(advice(), ElementsAre(Field(&Advice::kind, "wait")));
}

TEST_F(AdviceTest, ItSaysWhyNoMoveIsGood) {
  tenant("/db", 1, 5e7, 0.9);
  tenant("/cache", 2, 5e7, 0.9);
  EXPECT_THAT(text(), HasSubstr("have about as much to lose"));
  for (auto& [cpu, idle] : scene_.idle) idle = 0.2;
  EXPECT_THAT(text(), HasSubstr("no other cache has room for the 2.0 CPUs"));
  snapshot_.excluded = {4, 8};
  EXPECT_THAT(text(), HasSubstr("not known who uses the other caches"));
  scene_.numa_nodes = {cpus("0-3"), cpus("4-15")};
  EXPECT_THAT(text(), HasSubstr("the NUMA node of batch.service has no other cache"));
  scene_.suspect->allowed.pins_threads = true;
  EXPECT_THAT(text(), HasSubstr("gives its threads CPUs of their own"));
}

TEST_F(AdviceTest, AVictimThatIsEverywhereIsKeptOffTheSuspectsCache) {
  use(scene_.victim.workload, 1, 1e7, 0.9);
  use(scene_.victim.workload, 2, 1e7, 0.9);
  EXPECT_EQ(run(),
            "sudo systemctl set-property --runtime batch.service AllowedCPUs=4-7\n"
            "sudo systemctl set-property --runtime web.service AllowedCPUs=0-3,8-15");
  scene_.victim.allowed.pins_threads = true;
  EXPECT_THAT(text(), HasSubstr("web.service runs on the other caches too"));
}

TEST_F(AdviceTest, WithOneCacheItOffersAnotherHourAndTheFenceIfTheCpuHasOne) {
  snapshot_.topology.caches.resize(1);
  EXPECT_THAT(advice(),
              ElementsAre(Field(
                  &Advice::text,
                  HasSubstr("only one last-level cache. Run batch.service at another hour"))));
  scene_.can_fence = true;
  const Advice fence = advice().at(1);
  EXPECT_THAT(fence.commands.run, HasSubstr("echo L3:0=3 | "));
  EXPECT_THAT(fence.commands.run, HasSubstr("find /sys/fs/cgroup/system.slice/batch.service "));
  EXPECT_EQ(fence.commands.undo, "sudo rmdir /sys/fs/resctrl/llc-fence");
}

TEST_F(AdviceTest, ACgroupThatHoldsTheVictimIsNeitherMovedNorFenced) {
  scene_.can_fence = true;
  scene_.suspect = subject({.path = "/system.slice"});
  EXPECT_THAT(advice(), ElementsAre(Field(&Advice::text, HasSubstr("holds other workloads too"))));
}

TEST_F(AdviceTest, NorIsOneThatHoldsAnyOtherWorkload) {
  scene_.can_fence = true;
  snapshot_.figures.workloads = {tenant("/system.slice/batch.service/docker-1.scope", 0, 1, 1)};
  EXPECT_THAT(advice(), ElementsAre(Field(&Advice::text, HasSubstr("holds other workloads too"))));
}

TEST_F(AdviceTest, EachKindOfWorkloadGetsItsOwnCommandWithItsNameQuoted) {
  scene_.suspect = subject({.path = "/system.slice/my\\x2djob.service"});
  EXPECT_THAT(run(), HasSubstr("--runtime 'my\\x2djob.service' "));
  scene_.suspect = subject({.path = "/system.slice/docker-0.scope",
                            .runtime = "docker",
                            .container_id = std::string(64, 'a')});
  EXPECT_EQ(run(), "sudo docker update --cpuset-cpus 4-7 aaaaaaaaaaaa");
  scene_.suspect = subject({.path = "/a.slice/it's $(x).service"});
  EXPECT_EQ(run(),
            "find '/sys/fs/cgroup/a.slice/it'\"'\"'s $(x).service' -name cgroup.threads -exec cat "
            "{} + |\n"
            "  sudo xargs -n 1 taskset -pc 4-7");
  scene_.suspect = subject({.path = printable("/a\x1b'\xff")});
  EXPECT_THAT(run(), HasSubstr(R"(find $'/sys/fs/cgroup/a\033\047\377' )"));
  scene_.suspect = subject({.path = "/user.slice/user@1.service/app.slice/job.service"});
  EXPECT_THAT(run(), HasSubstr("taskset"));
}

TEST_F(AdviceTest, APodGetsAnAntiAffinity) {
  scene_.victim =
      subject({.path = "/a", .pod = "cart-1", .pod_namespace = "shop", .owner = "ca\"rt"});
  scene_.suspect = subject({.path = "/b", .pod = "etl-1", .pod_namespace = "data", .owner = "etl"});
  EXPECT_THAT(text(), HasSubstr("Keep data/etl off"));
  const YAML::Node term =
      YAML::Load(run())["affinity"]["podAntiAffinity"]
                       ["preferredDuringSchedulingIgnoredDuringExecution"][0]["podAffinityTerm"];
  EXPECT_EQ(term["namespaces"][0].Scalar(), "shop");
  EXPECT_EQ(term["labelSelector"]["matchLabels"]["app"].Scalar(), "ca\"rt");
}

}  // namespace llc
