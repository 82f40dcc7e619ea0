#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "services/server/in_process_connection.hpp"
#include "tests/support/messages.hpp"

namespace troupe::test {

/// Hands values from one thread to another.
template <class T>
class channel {
 public:
  void put(T value) {
    const std::scoped_lock lock{mutex_};
    values_.push_back(std::move(value));
    filled_.notify_all();
  }

  /// Throws if nothing comes.
  T take() {
    std::unique_lock lock{mutex_};
    if (!filled_.wait_for(lock, std::chrono::seconds{60}, [&] { return !values_.empty(); }))
      throw std::runtime_error("nothing arrived");
    auto value = std::move(values_.front());
    values_.pop_front();
    return value;
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<T> values_;
};

/// A client of an in-process server, with a pool of its own.
class local_client {
 public:
  explicit local_client(const local_server& server, std::size_t threads = 4,
                        const limits& bounds = {})
      : pool_(threads),
        link(serving::open_local(
            server, pool_,
            {[this](const std::vector<protocol::frame>& frames, std::size_t cost) {
               unacknowledged += cost;
               for (const auto& frame : frames) messages_.put(std::string{frame.text.text()});
             },
             [this](const transports::connection_end& end) { ends.put(end.cause); }},
            bounds)) {}

  void send(const std::string& message) const { link->send(message, 0); }
  std::string next() { return messages_.take(); }

  std::string exchange(const std::string& message) {
    send(message);
    return next();
  }

  std::string ask(const std::string& method, const std::string& members = {}) {
    return exchange(modern_request("1", method, members));
  }

  std::string call(const std::string& tool, const std::string& arguments = "{}") {
    return ask("tools/call", "'name':'" + tool + "','arguments':" + arguments);
  }

  channel<std::string> ends;
  std::atomic<std::size_t> unacknowledged{0};

 private:
  channel<std::string> messages_;
  transports::thread_pool pool_;

 public:
  std::unique_ptr<transports::connection> link;
};

}  // namespace troupe::test
