#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "transports/process/keeper_process.hpp"

namespace troupe::transports {

/// A program under the keeper whose pipes carry plain bytes. It keeps itself alive until its
/// processes are gone. Lives on the reactor's thread.
class piped_child : public std::enable_shared_from_this<piped_child> {
 public:
  /// Each may be empty. After `stop`, only `on_gone` is called.
  struct handlers {
    std::function<void(std::string_view)> on_output;
    std::function<void(std::string_view)> on_errors;
    /// Comes after the program's output. It is also called if the program cannot be started.
    std::function<void(const connection_end&)> on_exit;
    /// Called exactly once after `start`, when nothing is left of its processes.
    std::function<void()> on_gone;
  };

  explicit piped_child(handlers notify) : notify_(std::move(notify)) {}

  /// The handlers may be called before this returns.
  void start(reactor& io, const std::string& keeper, const child_spec& child);
  /// Bytes that the program does not read are dropped when it ends.
  void write(std::string_view bytes);
  std::size_t unwritten_bytes() const { return unwritten_.size(); }
  /// Closes the input once all of it has been written.
  void end_input();
  void stop();

 private:
  void follow(watched_fd& pipe);
  bool read_from(watched_fd& pipe);
  void flush_input();
  void on_exit(const connection_end& how);
  void on_gone();

  handlers notify_;
  std::weak_ptr<keeper_process> process_;
  watched_fd input_;
  watched_fd output_;
  watched_fd errors_;
  std::string unwritten_;
  bool has_input_ended_ = false;
  bool is_stopped_ = false;
};

}  // namespace troupe::transports
