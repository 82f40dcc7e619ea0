#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include <troupe/result.hpp>

#include "protocol/json/view.hpp"
#include "transports/process/piped_child.hpp"

namespace troupe::web {

/// A Chromium under the keeper, and the Chrome DevTools Protocol on its pipes: JSON messages that
/// end in NUL. It opens no port. Lives on the reactor's thread, and must be stopped before it ends.
class devtools_connection {
 public:
  using reply_handler = std::function<void(const result<json_text>&)>;

  struct handlers {
    std::function<void(const std::string& method, const std::string& session,
                       protocol::json_view params)>
        on_event;
    /// Gets why Chromium has ended by itself, with its last words.
    std::function<void(const std::string& cause)> on_exit;
    /// Nothing is left of it, so its profile is free.
    std::function<void()> on_gone;
  };

  devtools_connection(transports::reactor& io, handlers notify)
      : io_(io), notify_(std::move(notify)) {}

  /// Requires that the last one is gone.
  void start(const std::string& chromium, const std::string& profile,
             const string_map& environment);
  /// Fails the open calls.
  void stop();
  bool is_running() const { return is_running_; }
  bool is_gone() const { return is_gone_; }

  /// An empty `session` means the browser itself. `done` may be called before this returns.
  void call(const std::string& session, std::string_view method, const std::string& params = "{}",
            reply_handler done = {});
  /// Runs an expression, waits for its promise, and gives its value. An exception is a failure.
  void evaluate(const std::string& session, const std::string& expression, reply_handler done);
  /// For a tab that will not answer, or with no `session` for all.
  void fail_calls(const std::string& session, const error& cause);

 private:
  struct open_call {
    std::string session;
    reply_handler done;
  };

  void on_output(std::string_view bytes);
  void on_message(protocol::json_view message);

  transports::reactor& io_;
  const handlers notify_;
  std::weak_ptr<transports::piped_child> child_;
  bool is_running_ = false;
  bool is_gone_ = true;
  std::string unfinished_;
  std::string last_errors_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, open_call> calls_;
};

/// The expression that calls a JavaScript function with arguments that are JSON.
std::string javascript_call(std::string_view function, const std::vector<std::string>& arguments);

}  // namespace troupe::web
