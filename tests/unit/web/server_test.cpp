#include <gmock/gmock.h>

#include <thread>

#include "support/temp_tree.h"
#include "web/handler.h"
#include "web/http_client.h"
#include "web/web_server.h"

namespace llc {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

const std::string kUsers =
    "basic_auth_users:\n  Alice: $2b$04$7qQ2.OA6ZRthAIIGkapC7.uCFRB0wBWnIX2wdjAr/YacwAxxyignG\n";
constexpr const char* kLogin = "Alice:s3cret:é";
constexpr const char* kAuthorization = "Basic QWxpY2U6czNjcmV0OsOp";

int status_of(Access& access, const char* authorization, Time now = {}) {
  return access.refusal(authorization, "::1", now).value_or(Response{}).status;
}

}  // namespace

TEST(Access, OnlyTheRightLoginIsServed) {
  const TempTree tree;
  Access access(tree.write("web.yml", kUsers));
  ASSERT_TRUE(access.refresh());
  for (int round = 0; round < 2; ++round) {  // The second round is answered from memory.
    EXPECT_EQ(status_of(access, kAuthorization), 200);
    // These are alice and Bob with Alice's password, Alice with one that ends in a NUL, and no
    // login.
    for (const char* wrong :
         {"Basic YWxpY2U6czNjcmV0OsOp",
          "Basic Qm9iOnMzY3JldDrDqQ==", "Basic QWxpY2U6czNjcmV0OsOpAA==", "Basic QWxpY2U6",
          "Basic QWxpY2U=", "Basic ====", "Basic !", "Basic", "Bearer QWxpY2U6czNjcmV0OsOp", ""}) {
      EXPECT_EQ(status_of(access, wrong), 401) << wrong;
    }
  }
}

TEST(Access, ABadOrEmptiedFileLeavesThePasswordsInForce) {
  const TempTree tree;
  Access access(tree.write("web.yml", kUsers));
  EXPECT_EQ(access.refresh(), true);
  EXPECT_EQ(access.refresh(), false);
  for (const char* text : {"", "basic_auth_users: ["}) {
    tree.write("web.yml", text);
    EXPECT_FALSE(access.refresh());
    EXPECT_EQ(status_of(access, ""), 401);
    EXPECT_EQ(status_of(access, kAuthorization), 200);
  }
  tree.write("web.yml", "basic_auth_users:\n  Alice: $2b$04$" + std::string(53, 'e'));
  EXPECT_EQ(access.refresh(), true);
  EXPECT_EQ(status_of(access, kAuthorization), 401);
}

TEST(Access, FailedLoginsDoNotUseUpTheRateLimit) {
  const TempTree tree;
  Access access(tree.write("web.yml", kUsers + "rate_limit: {interval: 1s, burst: 2}"));
  ASSERT_TRUE(access.refresh());
  for (int i = 0; i < 5; ++i) EXPECT_EQ(status_of(access, "", Time(1h)), 401);
  for (const int status : {200, 200, 429})
    EXPECT_EQ(status_of(access, kAuthorization, Time(1h)), status);
  for (const int status : {200, 429})
    EXPECT_EQ(status_of(access, kAuthorization, Time(1h + 1s)), status);
}

TEST(Handler, ReadsAcceptEncoding) {
  for (const char* yes : {"gzip", "br, GZIP;q=0.5", "deflate,gzip"})
    EXPECT_TRUE(accepts_gzip(yes)) << yes;
  for (const char* no : {"", "identity", "gzip;q=0", "gzip; q=0.0, br", "xgzip"})
    EXPECT_FALSE(accepts_gzip(no)) << no;
}

TEST(WebServer, ServesSeveralClientsWhileSnapshotsAndRulesChange) {
  const TempTree tree;
  const Snapshot snapshot{.taken = Clock::now(), .interval = 1h, .not_ready = Error{"starting"}};
  Site site("/metrics", snapshot);
  Access access(tree.write("web.yml", kUsers));
  ASSERT_TRUE(access.refresh());
  const WebServer server = WebServer::start({{"127.0.0.1", 0}}, site, access).value();
  const ListenAddress address = server.addresses().front();
  std::vector<std::jthread> clients;
  for (const char* path : {"/metrics", "/metrics", "/", "/api/v1/snapshot"}) {
    clients.emplace_back([&, path] {
      for (int i = 0; i < 10; ++i) {
        EXPECT_TRUE(http_get({address, path, {}, kLogin}));
        EXPECT_THAT(http_get({address, path, {}, "Alice:" + std::to_string(i)}).error().message,
                    HasSubstr("401"));
      }
    });
  }
  for (int i = 0; i < 20; ++i) {
    site.publish(snapshot);
    tree.write("web.yml", kUsers + "rate_limit: {burst: " + std::to_string(i + 1) + "}");
    EXPECT_EQ(access.refresh(), true);
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace llc
