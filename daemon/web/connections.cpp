#include "web/connections.h"

#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/files.h"
#include "base/text.h"

namespace llc {
namespace {

// When no thread is free, a client still gets this long to send its request, or to read its page.
constexpr Duration kGraceToAsk = std::chrono::milliseconds(250);
constexpr Duration kGraceToRead = std::chrono::seconds(1);

// `get_name` is getpeername or getsockname. The port is 0 if the descriptor is no such socket.
std::pair<std::string, int> end_of(int fd, int (*get_name)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (get_name(fd, address, &size) == 0) {
    getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  }
  return {host.data(), parse_integer<int>(port.data()).value_or(0)};
}

}  // namespace

// civetweb does not tell a connection's socket, so it is found by its addresses.
void reset_connection(const Peer& peer) {
  for (const std::string& name :
       list_folder("/proc/self/fd").value_or(std::vector<std::string>{})) {
    const int fd = parse_integer<int>(name).value_or(-1);
    if (end_of(fd, getpeername) != std::pair(peer.address, peer.port) ||
        end_of(fd, getsockname).second != peer.server_port) {
      continue;
    }
    const linger discard_unsent{.l_onoff = 1, .l_linger = 0};
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &discard_unsent, sizeof discard_unsent);
    shutdown(fd, SHUT_RDWR);
    return;
  }
}

void Connections::waiting(const Peer& peer, Time now) { update(peer, {State::waiting, now}); }
void Connections::working(const Peer& peer, Time now) { update(peer, {State::working, now}); }

void Connections::sending(const Peer& peer, std::string_view body, Time now) {
  update(peer, {State::sending, now, body});
}

void Connections::update(const Peer& peer, const Entry& entry) {
  const std::lock_guard lock(mutex_);
  Entry& current = entries_[peer];
  if (current.state != State::dropped) current = entry;
  if (entry.state == State::sending || busy_threads() >= threads_) changed_.notify_one();
}

void Connections::closed(const Peer& peer) {
  const std::lock_guard lock(mutex_);
  entries_.erase(peer);
}

bool Connections::is_crowded() {
  const std::lock_guard lock(mutex_);
  return busy_threads() > threads_ / 2;
}

std::size_t Connections::busy_threads() const {
  return std::ranges::count_if(
      entries_, [](const auto& item) { return item.second.state != State::dropped; });
}

// Clients that asked in the same interval share one page. Two pages are allowed whatever their
// size.
bool Connections::pins_too_much() const {
  std::map<const char*, std::size_t> pages;
  for (const auto& [peer, entry] : entries_) {
    if (entry.state == State::sending) pages[entry.body.data()] = entry.body.size();
  }
  std::vector<std::size_t> sizes;
  sizes.reserve(pages.size());
  for (const auto& page : pages) sizes.push_back(page.second);
  if (sizes.empty()) return false;
  return std::reduce(sizes.begin(), sizes.end()) >
         std::max(kMaxPinnedBytes, 2 * std::ranges::max(sizes));
}

std::optional<Time> Connections::sweep_locked(Time now) {
  while (true) {
    const bool full = busy_threads() >= threads_;
    const Duration to_read = pins_too_much() ? Duration{} : full ? kGraceToRead : kDeadline;
    const auto due = [&](const auto& item) {
      const Entry& entry = item.second;
      if (entry.state == State::sending) return entry.since + to_read;
      return entry.state == State::waiting && full ? entry.since + kGraceToAsk : Time::max();
    };
    const auto first = std::ranges::min_element(entries_, {}, due);
    if (first == entries_.end() || due(*first) == Time::max()) return std::nullopt;
    if (due(*first) > now) return due(*first);
    first->second = {State::dropped};
    drop_(first->first);
  }
}

std::optional<Time> Connections::sweep(Time now) {
  const std::lock_guard lock(mutex_);
  return sweep_locked(now);
}

void Connections::watch() {
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    if (const auto next = sweep_locked(Clock::now())) {
      changed_.wait_until(lock, *next);
    } else {
      changed_.wait(lock);
    }
  }
}

void Connections::stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  changed_.notify_one();
}

}  // namespace llc
