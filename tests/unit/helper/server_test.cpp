#include "helper/server.h"

#include <gtest/gtest.h>
#include <linux/perf_event.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "support/temp_tree.h"

namespace llc {

TEST(Helper, RefusesWhatIsOutsideItsDuties) {
  ResctrlWrites writes;
  ManagedGroups groups("/nonexistent", writes);
  const HelperDuties duties{{Encoding{}}, {}, 2};
  const std::vector<std::vector<std::int32_t>> requests{{},
                                                        {kOpenGroup},
                                                        {7, 0},
                                                        {kListLogs, 2},
                                                        {kListLogs, -1},
                                                        {kOpenGroup, 0},
                                                        {kOpenGroup, -1, 0, 0},
                                                        {kOpenGroup, 0, 1, 0},
                                                        {kOpenGroup, 0, -1, 0},
                                                        {kOpenGroup, 0, 0, -5},
                                                        {kOpenGroup, 0, 0},
                                                        {kOpenGroup, 0, 0, 0, 0, 0, 0, 0},
                                                        {kAssignThreads, 2, 1},
                                                        {kAssignThreads, -1},
                                                        {kAssignThreads, 0, 0},
                                                        {kAssignThreads, 0, 5, 4}};
  for (const auto& words : requests) {
    EXPECT_EQ(answer({words}, duties, groups).words, std::vector{EPROTO})
        << testing::PrintToString(words);
  }
  EXPECT_EQ(answer({{kAssignThreads, 1, 4, 5}}, duties, groups).words, std::vector{ENOENT});
}

TEST(Helper, NamesAContainerOnlyIfThatIsItsDutyAndTheIdIsOne) {
  ResctrlWrites writes;
  ManagedGroups groups("/nonexistent", writes);
  const TempTree state;
  const HelperDuties duties{.paths = {.docker = state.root(), .podman = state.root()},
                            .container_names = true};
  const auto ask = [&](std::int32_t runtime, const std::string& id, const HelperDuties& allowed) {
    state.write("containers/" + id + "/config.v2.json", R"({"Name": "/db"})");
    Message request{{kNameContainer, runtime}};
    request.words.insert(request.words.end(), id.begin(), id.end());
    return answer(request, allowed, groups).words;
  };
  const std::string id(64, 'a');
  EXPECT_EQ(ask(0, id, duties), (std::vector<std::int32_t>{0, 'd', 'b'}));
  EXPECT_EQ(ask(1, id, duties), std::vector{ESRCH});
  EXPECT_EQ(ask(0, id, {}), std::vector{EPROTO});
  EXPECT_EQ(ask(2, id, duties), std::vector{EPROTO});
  EXPECT_EQ(ask(0, "../" + id.substr(3), duties), std::vector{EINVAL});
  EXPECT_EQ(ask(0, "aa", duties), std::vector{EINVAL});
}

TEST(Helper, ListsMoreNamesThanAMessageHolds) {
  ResctrlWrites writes;
  ManagedGroups groups("/nonexistent", writes);
  const TempTree logs;
  std::string expected;
  for (int number = 1000; number < 3000; ++number) {
    const std::string name = std::to_string(number) + std::string(250, 'x');
    logs.write(name, "a line of a log");
    expected += name + '/';
  }
  const HelperDuties duties{.paths = {.podlogs = "/nonexistent", .containerlogs = logs.root()}};
  EXPECT_EQ(answer({{kListLogs, 0}}, duties, groups).words, std::vector{ENOENT});
  EXPECT_TRUE(text_of(answer({{kListLogs, 1}}, duties, groups)) == expected);
}

TEST(Helper, KeepsSysAdminOnlyWhereTheKernelNeedsIt) {
  const TempTree procfs;
  const auto keeps_it = [&](const char* paranoid, std::uint64_t address) {
    procfs.write("sys/kernel/perf_event_paranoid", paranoid);
    const HelperDuties duties{{{.type = PERF_TYPE_BREAKPOINT, .config1 = address}},
                              {procfs.root()}};
    return std::ranges::count(privileges_for(duties).capabilities, CAP_SYS_ADMIN) > 0;
  };
  EXPECT_EQ(keeps_it("2", 0x1000), !has_capability(CAP_PERFMON));
  EXPECT_TRUE(keeps_it("3", 0x1000));
  EXPECT_TRUE(keeps_it("4", 0x1000));
  EXPECT_TRUE(keeps_it("2", 0xffff'ffff'8100'0000));
}

TEST(Helper, TheChannelCarriesDescriptorsAndDropsWhatIsTooLong) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()), 0);
  const Fd one(ends[0]);
  const Fd other(ends[1]);
  Message message{{1, 2, 3}};
  message.fds.emplace_back(dup(STDERR_FILENO));
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(send_message(one.get(), message));
  const auto received = receive_message(other.get(), 3, 1);
  EXPECT_EQ(received->words, message.words);
  EXPECT_EQ(received->fds.size(), 1U);
  EXPECT_FALSE(receive_message(other.get(), 2, 1));
  EXPECT_FALSE(receive_message(other.get(), 3, 0));
}

}  // namespace llc
