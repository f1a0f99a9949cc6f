#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace llc {

// Checks basic authentication against bcrypt hashes. bcrypt is slow on purpose, so wrong passwords
// could use up the CPUs and the server's threads. Three things prevent that: a login that has been
// checked is remembered, only one is checked at a time, and the clients' addresses take turns.
class Passwords {
 public:
  enum class Verdict { right, wrong, busy };
  using Hashes = std::map<std::string, std::string>;

  // `authorization` is the request's header of that name. `hashes` must not be empty.
  Verdict check(const Hashes& hashes, std::string_view authorization, const std::string& address);

 private:
  struct Waiter {
    std::string address;
    std::uint64_t round;
    bool favoured;
  };
  using Queue = std::list<Waiter>;

  // The latest few hundred of something.
  struct Recent {
    std::deque<std::string> items;

    bool contains(const std::string& item) const;
    void add(const std::string& item);
  };

  std::optional<Verdict> recall(const std::string& digest) const;
  std::optional<Queue::iterator> join_queue(const std::string& address);

  std::mutex mutex_;
  std::condition_variable queue_moved_;
  Queue queue_;  // The first is being checked.
  // These two hold digests of logins, and no passwords.
  Recent right_;
  Recent wrong_;
  Recent guessers_;  // These addresses have sent a wrong password.
};

}  // namespace llc
