#include "resctrl/manager.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "resctrl/tree.h"
#include "support/fake_resctrl.h"

namespace llc {

class ResctrlManage : public testing::Test {
 protected:
  static WorkloadPtr owner(const std::string& path) {
    return std::make_shared<const Workload>(
        Workload{.path = printable(path.substr(0, path.find('/', 1)))});
  }

  void cgroup(const std::string& path, const std::vector<int>& threads) {
    tree_.write("cgroup" + path + "/cgroup.threads", fmt::format("{}\n", fmt::join(threads, "\n")));
    for (const int thread : threads) {
      if (!fake_.threads.contains(thread)) fake_.place(thread);
    }
  }

  void update(const std::vector<std::string>& busiest) {
    std::vector<WorkloadPtr> workloads;
    std::ranges::transform(busiest, std::back_inserter(workloads), owner);
    manager_.update(workloads);
  }

  TempTree tree_;
  FakeResctrl fake_{tree_};
  ManagedGroups groups_{fake_.root(), fake_};
  ResctrlManager manager_{2, tree_.path("cgroup"), owner,
                          std::bind_front(&ManagedGroups::assign, &groups_)};
};

TEST_F(ResctrlManage, KeepsTheBusiestCgroupsThreadsInStep) {
  cgroup("/a", {1});
  cgroup("/a/child", {2});
  cgroup("/b", {3});
  cgroup("/c", {4});
  update({"/a", "/b", "/c"});
  using Homes = std::map<int, std::string>;
  EXPECT_EQ(fake_.threads,
            (Homes{{1, managed_group(0)}, {2, managed_group(0)}, {3, managed_group(1)}, {4, ""}}));
  cgroup("/a", {5, 6});
  fake_.exiting = {5};
  update({"/a", "/b", "/c"});
  EXPECT_EQ(fake_.threads[1], "");
  EXPECT_EQ(fake_.threads[6], managed_group(0));
  EXPECT_FALSE(manager_.problem());
}

TEST_F(ResctrlManage, FindsTheThreadsOfCgroupsWhoseLabelsAreEscaped) {
  const std::vector<std::string> paths{R"(/caf\xc3\xa9.service)", "/a\xff\t"};
  cgroup(paths[0], {1});
  cgroup(paths[1] + "/child", {2});
  update(paths);
  EXPECT_EQ(fake_.threads[1], managed_group(0));
  EXPECT_EQ(fake_.threads[2], managed_group(1));
}

TEST_F(ResctrlManage, ReleasesTheIdOfACgroupThatIsGoneOrStaysQuiet) {
  cgroup("/a", {1});
  cgroup("/b", {2});
  update({"/a", "/b"});
  tree_.remove("cgroup/a");
  update({"/a"});
  EXPECT_TRUE(!fake_.has(managed_group(0)) && fake_.has(managed_group(1)));
  for (int i = 0; i < 10; ++i) update({});
  EXPECT_TRUE(!fake_.has(managed_group(1)) && manager_.groups().empty());
}

TEST_F(ResctrlManage, NeverTakesAThreadFromSomeoneElse) {
  fake_.add_group("/mon_groups/theirs");
  fake_.add_group("/gold");
  fake_.place(1, "/mon_groups/theirs");
  fake_.place(2, "/gold");
  fake_.place(4, "/mon_groups/theirs");
  cgroup("/a", {1, 2, 3});
  cgroup("/b", {4});
  update({"/a", "/b"});
  EXPECT_EQ(fake_.threads[3], managed_group(0));
  EXPECT_FALSE(fake_.has(managed_group(1)));
  fake_.place(3, "/mon_groups/theirs");
  update({"/a", "/b"});
  for (const int thread : {1, 3, 4}) EXPECT_EQ(fake_.threads[thread], "/mon_groups/theirs");
  EXPECT_EQ(fake_.threads[2], "/gold");
}

TEST_F(ResctrlManage, RunningOutOfIdsIsCountedAndIsNoFailure) {
  cgroup("/a", {1});
  cgroup("/b", {2});
  fake_.ids = 2;
  update({"/a", "/b"});
  EXPECT_EQ(manager_.unplaced(), 1U);
  fake_.ids = 3;
  fake_.limbo = 1;
  update({"/a", "/b"});
  EXPECT_EQ(manager_.unplaced(), 1U);
  EXPECT_FALSE(manager_.problem());
  fake_.limbo = 0;
  update({"/a", "/b"});
  EXPECT_EQ(manager_.unplaced(), 0U);
  EXPECT_EQ(manager_.groups().at(managed_group(1))->path, "/b");
}

TEST_F(ResctrlManage, RemovesWhatACrashLeftAndNothingElse) {
  fake_.add_group(managed_group(17));
  fake_.add_group("/mon_groups/theirs");
  groups_.release_all();
  EXPECT_TRUE(!fake_.has(managed_group(17)) && fake_.has("/mon_groups/theirs"));
}

TEST_F(ResctrlManage, SaysWhatIsWrongWithoutAMount) {
  cgroup("/a", {1});
  tree_.remove("resctrl");
  update({"/a"});
  EXPECT_THAT(manager_.problem()->remedy, testing::HasSubstr("Mount resctrl"));
}

}  // namespace llc
