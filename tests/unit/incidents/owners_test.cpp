#include "incidents/story.h"

namespace llc {
namespace {

using testing::IsEmpty;

Load in_pod(Story& story, Load load, const std::string& pod, const std::string& owner = "cart",
            const std::string& container = "app") {
  load.cgroup = "/" + pod;
  story.workloads[load.cgroup] = std::make_shared<const Workload>(Workload{.path = load.cgroup,
                                                                           .container = container,
                                                                           .pod = pod,
                                                                           .pod_namespace = "shop",
                                                                           .owner = owner});
  return load;
}

}  // namespace

TEST(Owners, ANewPodIsHeldToTheLastOnesBaselineHoursLater) {
  Story story;
  story.pass(300, {in_pod(story, kWell, "cart-1")});
  story.pass(3 * 3600, {});
  story.pass(20, {in_pod(story, kHurt, "cart-2")});
  const auto incident = story.incident("/cart-2");
  ASSERT_TRUE(incident);
  EXPECT_NEAR(*incident->cost, kHurtCost, 0.01);
  EXPECT_EQ(incident->cause, Cause::own);
}

TEST(Owners, APodThatIsSlowFromItsStartBlamesNobodyAndHasNotMoved) {
  Story story;
  story.pass(300, {in_pod(story, kWell, "cart-1")});
  Load elsewhere = kHurt;
  Load batch = kBatch;
  elsewhere.cache = batch.cache = 1;
  story.pass(90, {in_pod(story, elsewhere, "cart-2"), batch});
  EXPECT_EQ(story.incident("/cart-2").value().cause, Cause::unknown);
  EXPECT_THAT(story.suspects("/cart-2"), IsEmpty());
}

TEST(Owners, APodThatHasBeenWellItselfNamesItsNeighbour) {
  Story story;
  story.pass(300, {in_pod(story, kWell, "cart-1")});
  story.pass(40, {in_pod(story, kWell, "cart-2")});
  story.pass(30, {in_pod(story, kHurt, "cart-2"), kBatch});
  EXPECT_EQ(story.suspects("/cart-2"), std::vector<std::string>{"/batch"});
}

TEST(Owners, ASlowerPodBecomesUsualAfterOneIncident) {
  for (const bool has_replica : {false, true}) {
    Story story;
    const Load fast = in_pod(story, kWell, "cart-1");
    story.pass(900, {fast});
    std::vector loads{in_pod(story, kHurt, "cart-2")};
    if (has_replica) loads.push_back(fast);
    story.pass(3600, loads);
    EXPECT_EQ(story.ended.size(), 1);
    EXPECT_THAT(story.open(), IsEmpty());
  }
}

TEST(Owners, NoOtherContainerOwnerOrDayGetsIt) {
  Story story;
  story.pass(300, {in_pod(story, kWell, "cart-1"), in_pod(story, kWell, "bare-1", "")});
  story.pass(60, {in_pod(story, kHurt, "cart-2", "cart", "sidecar"),
                  in_pod(story, kHurt, "search-1", "search"), in_pod(story, kHurt, "bare-2", "")});
  story.pass(700, {});
  story.now += 26 * 3600;
  story.pass(1, {});
  story.pass(60, {in_pod(story, kHurt, "cart-3")});
  EXPECT_EQ(story.incidents(), 0);
}

TEST(Owners, TheNextJobInASlotIsNotHeldToTheLastOnesBaseline) {
  for (const std::string next_job : {"41", "42", ""}) {
    Story story;
    const auto start_job = [&](const std::string& id) {
      story.workloads["/web"] = std::make_shared<const Workload>(
          Workload{.path = "/web", .runtime = "htcondor", .container_id = id});
    };
    start_job("41");
    story.pass(300, {kWell});
    start_job(next_job);
    story.pass(60, {kHurt});
    EXPECT_EQ(story.incidents(), next_job == "41" ? 1 : 0);
  }
}

}  // namespace llc
