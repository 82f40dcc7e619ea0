#pragma once

#include <atomic>
#include <mutex>

#include "actors/chat/services.hpp"

namespace troupe::services {

/// Passes a session's output on to its engine actor. It redacts the secrets in errors, and adds a
/// hint on how to log in.
class engine_session_output final : public engine_output {
 public:
  engine_session_output(actors::engine_runner::event_handler to, std::vector<std::string> secrets,
                        const chat_options& options);

  void emit(chat_message message) override;
  void save(std::string state) override;
  void fail(error cause) override;

  /// Whether the last failed turn lacked a login. Only a new session would see a new key.
  bool wants_login() const { return wants_login_; }

  void close();
  void unless_closed(const std::function<void()>& action);

 private:
  /// A host's engine may call from any of its threads, even after its session has been destroyed.
  std::mutex mutex_;
  actors::engine_runner::event_handler to_;
  std::atomic<bool> wants_login_{false};
  const std::vector<std::string> secrets_;
  const std::string login_hint_;
};

}  // namespace troupe::services
