#include "helper/helper.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "runtime/threads.h"

namespace llc {
namespace {

// The loop waits for the helper, and measures nothing meanwhile. A read can be tried again later.
// Opening counters or moving threads would take as long at every try, so those get more time.
constexpr Duration kTimeToRead = std::chrono::milliseconds(500);
constexpr Duration kTimeToAct = std::chrono::seconds(5);

// A late read waits this long to be asked for again. That is time enough for a web configuration
// and its three files, if each takes a try of its own.
constexpr Duration kLifeOfLateText = std::chrono::seconds(30);

Result<Message> outcome_of(std::optional<Message> reply) {
  const int code = reply ? reply->words.front() : EPIPE;
  if (code != 0) return fail_errno("the helper process failed", code);
  return std::move(*reply);
}

bool is_web_read(std::span<const std::int32_t> request) { return request.front() == kReadWebFile; }

// A container's name has one character in each word.
Result<std::string> text_in(const Message& reply) {
  if (!reply.fds.empty()) return text_of(reply);
  return std::string(reply.words.begin() + 1, reply.words.end());
}

}  // namespace

Result<std::shared_ptr<Helper>> Helper::start(const HelperDuties& duties) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot start the helper process");
  }
  Fd ours(ends[0]);
  Fd theirs(ends[1]);
  const pid_t pid = fork();
  if (pid < 0) return fail(too_many_tasks(errno_error("the helper process").message));
  // Each process closes the other's end of the socket, so that it notices when the other exits.
  if (pid == 0) {
    ours = Fd();
    serve(theirs.get(), duties);
  }
  theirs = Fd();

  auto helper = std::make_shared<Helper>(std::move(ours), pid, duties);
  if (!receive_message(helper->socket_.get(), 1, 0))
    return fail("the helper process exited during start-up");
  return helper;
}

Helper::Helper(Fd socket, pid_t pid, HelperDuties duties)
    : socket_(std::move(socket)), pid_(pid), duties_(std::move(duties)) {}

void Helper::stop() {
  const std::lock_guard lock(asking_);
  if (!socket_) return;
  socket_ = Fd();
  waitpid(pid_, nullptr, 0);
}

bool Helper::has_exited() { return waitpid(pid_, nullptr, WNOHANG) != 0; }

bool Helper::reply_comes_within(Duration patience) const {
  pollfd reply{.fd = socket_.get(), .events = POLLIN};
  return poll(&reply, 1, static_cast<int>(patience / std::chrono::milliseconds(1))) != 0;
}

std::optional<Message> Helper::receive() {
  auto reply = receive_message(socket_.get(), 1 + kMaxContainerName, kMaxGroupSize);
  // A reply that came later would be taken for that of the next request. This makes the helper
  // exit.
  if (!reply) shutdown(socket_.get(), SHUT_RDWR);
  return reply;
}

// Takes the reply that is overdue. Returns false if it has still not come.
bool Helper::catch_up() {
  if (owes_reply_ && reply_comes_within({})) {
    auto text = outcome_of(receive()).and_then(text_in);
    if (overdue_read_) late_texts_[*overdue_read_] = {std::move(text), Clock::now()};
    overdue_read_.reset();
    owes_reply_ = false;
  }
  return !owes_reply_;
}

std::optional<Error> Helper::problem() {
  if (!owes_reply_) return std::nullopt;
  const std::lock_guard lock(asking_);
  if (catch_up()) return std::nullopt;
  return Error{"the helper process is not answering, so new CPUs, names and certificates must wait",
               "Look whether llc-helper is stopped, or is waiting for a file system"};
}

// The caller holds `asking_`.
Result<Message> Helper::ask(const Message& request, Duration patience) {
  const auto unanswered = [] { return fail_errno("the helper process is not answering", EAGAIN); };
  if (!catch_up()) return unanswered();
  if (!send_message(socket_.get(), request)) {
    shutdown(socket_.get(), SHUT_RDWR);
    return outcome_of(std::nullopt);
  }
  owes_reply_ = limits_waits_ && !reply_comes_within(patience);
  if (owes_reply_) return unanswered();
  return outcome_of(receive());
}

Result<Message> Helper::act(const Message& request) {
  const std::lock_guard lock(asking_);
  return ask(request, kTimeToAct);
}

Result<std::string> Helper::read(const Words& request) {
  const std::lock_guard lock(asking_);
  const bool is_free = catch_up();
  std::erase_if(late_texts_,
                [](const auto& late) { return Clock::now() - late.second.came > kLifeOfLateText; });
  if (const auto late = late_texts_.find(request); late != late_texts_.end()) {
    return is_web_read(request) ? late->second.text : late_texts_.extract(late).mapped().text;
  }
  auto text = ask({request}, kTimeToRead).and_then(text_in);
  if (is_free && owes_reply_) overdue_read_ = request;
  return text;
}

void Helper::forget_late_web_files() {
  const std::lock_guard lock(asking_);
  if (overdue_read_ && is_web_read(*overdue_read_)) overdue_read_.reset();
  std::erase_if(late_texts_, [](const auto& late) { return is_web_read(late.first); });
}

Result<std::vector<Fd>> Helper::open(std::span<const GroupMember> members, int cpu) {
  Message request{{kOpenGroup, cpu}};
  for (const GroupMember& member : members) {
    const auto index =
        std::ranges::find(duties_.encodings, member.encoding) - duties_.encodings.begin();
    request.words.push_back(static_cast<std::int32_t>(index));
    request.words.push_back(static_cast<std::int32_t>(member.period));
  }
  return act(request).map([](Message&& reply) { return std::move(reply.fds); });
}

Result<> Helper::assign(std::size_t slot, std::span<const int> threads) {
  Message request{{kAssignThreads, static_cast<std::int32_t>(slot)}};
  request.words.insert(request.words.end(), threads.begin(), threads.end());
  return act(request).map([](const auto&) {});
}

Result<std::string> Helper::name_container(ContainerRuntime runtime, const std::string& id) {
  Words request{kNameContainer, static_cast<std::int32_t>(runtime)};
  request.insert(request.end(), id.begin(), id.end());
  return read(request);
}

Result<std::vector<std::string>> Helper::list_logs(LogFolder folder) {
  const auto text = read({kListLogs, static_cast<std::int32_t>(folder)});
  if (!text) {
    return fail_errno("cannot list " + printable(path_of(folder, duties_.paths)),
                      text.error().code);
  }
  const auto names = split(*text, '/');
  return std::vector<std::string>(names.begin(), names.end() - 1);
}

Result<std::string> Helper::read_web_file(std::optional<PemRole> role) {
  return read({kReadWebFile, static_cast<std::int32_t>(role.value_or(kPemRoles))});
}

}  // namespace llc
