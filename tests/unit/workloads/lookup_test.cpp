#include "workloads/lookup.h"

#include <gmock/gmock.h>

#include "support/temp_tree.h"

namespace llc {

class Lookup : public testing::Test {
 protected:
  Lookup() { host_.write("cgroup/cgroup.controllers", ""); }

  std::string cgroup(const std::string& path) const {
    host_.folder("cgroup" + path);
    return path;
  }

  // Returns the folders, or else the error's text.
  std::vector<std::string> find(const std::string& name) const {
    const auto found = find_cgroups(name, settings_,
                                    {.cgroupfs = host_.path("cgroup"),
                                     .podlogs = host_.folder("pods"),
                                     .containerlogs = host_.folder("containers"),
                                     .docker = host_.folder("docker")});
    return found ? found->paths : std::vector{found.error().text()};
  }

  TempTree host_;
  CgroupSettings settings_;
};

TEST_F(Lookup, TakesAPathInEveryFormOrAUnitsName) {
  const std::string web = cgroup("/system.slice/web.service");
  cgroup(web + "/worker");
  for (const std::string& name :
       {web, web + "/", web.substr(1), host_.path("cgroup") + web, std::string("web.service")}) {
    EXPECT_EQ(find(name), std::vector{web}) << name;
  }
  for (const char* root : {"/", "//", "/../.."}) EXPECT_THAT(find(root), testing::ElementsAre("/"));
  const std::string escaped = cgroup("/system.slice/my\\x2dapp.service");
  EXPECT_EQ(find("my-app.service"), std::vector{escaped});
  const std::string not_text = cgroup("/caf\xc3");
  EXPECT_EQ(find("/caf\\xc3"), std::vector{not_text});
}

TEST_F(Lookup, TakesAPodOrOneOfItsContainers) {
  const std::string uid = "0b5e5a0c-1111-2222-3333-444455556666";
  const std::string pod = "/kubepods/pod" + uid;
  const std::string app = cgroup(pod + "/" + std::string(64, 'a'));
  cgroup(pod + "/" + std::string(64, 'b'));
  host_.folder("pods/shop_cart-0_" + uid);
  host_.write("containers/cart-0_shop_app-" + std::string(64, 'a') + ".log", "");
  EXPECT_EQ(find("shop/cart-0/app"), std::vector{app});
  EXPECT_EQ(find("shop/cart-0"), std::vector{pod});
}

TEST_F(Lookup, TakesAContainerByNameOrId) {
  const std::string id(64, 'd');
  const std::string container = cgroup("/docker/" + id);
  host_.write("docker/containers/" + id + "/config.v2.json", R"({"Name": "/web"})");
  for (const std::string& name : {std::string("docker web"), std::string("web"), id,
                                  id.substr(0, 12), "docker " + id.substr(0, 12)}) {
    EXPECT_EQ(find(name), std::vector{container}) << name;
  }
}

TEST_F(Lookup, AMergedWorkloadStandsForAllItsFolders) {
  settings_.rules = {{"^/system.slice/run-r", "ad-hoc-jobs"}};
  const std::vector jobs{cgroup("/system.slice/run-r1.scope"),
                         cgroup("/system.slice/run-r2.scope")};
  cgroup(jobs[0] + "/child");
  EXPECT_EQ(find("ad-hoc-jobs"), jobs);
  const CgroupFolders folders{.paths = jobs};
  EXPECT_TRUE(folders.contains(jobs[0] + "/child") && folders.contains(jobs[1]));
  EXPECT_FALSE(folders.contains(jobs[0] + "x") || folders.contains("/system.slice"));
}

TEST_F(Lookup, RefusesANameThatFitsNoWorkloadOrSeveral) {
  cgroup("/system.slice/dbus.service");
  cgroup("/user.slice/user@1.service/dbus.service");
  EXPECT_EQ(find("dbus.service").at(0),
            "2 workloads are called dbus.service. Give the path of one, such as "
            "/system.slice/dbus.service or /user.slice/user@1.service/dbus.service");
  EXPECT_THAT(find("dbus").at(0), testing::HasSubstr("no workload has that name"));
}

}  // namespace llc
