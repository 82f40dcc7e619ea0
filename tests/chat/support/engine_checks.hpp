#pragma once

#include <optional>
#include <string>

#include <troupe/host.hpp>

#include "tests/chat/support/listener.hpp"
#include "tests/engines/offline_engines.hpp"

namespace troupe::test {

/// What must hold on both real engines. The steps share chats, since OpenCode is slow to start.
class engine_checks {
 public:
  /// `more` is added to the environment.
  explicit engine_checks(std::string engine, const string_map& more = {});

  void check_a_conversation();
  void check_forks_at_once();
  void check_a_crash();
  // These two are in `engine_limits.cpp`.
  void check_removal();
  void check_a_limited_token();

  // And these are in `engine_options.cpp`.
  void check_undo();
  void check_modes_and_models();
  void check_a_question_of_a_server();

  chat start(chat_options options = {}) const;
  /// Runs a script, allowing every request, and gives the turn's messages.
  static chat_messages play(const chat& talk, const std::string& script,
                            const std::string& words = "Go.");
  /// The engines among this process's descendants.
  std::vector<pid_t> engine_processes() const;

  offline_engines machine;
  /// What the engines have called through Troupe.
  std::mutex calls_mutex;
  std::vector<call_record> calls;
  std::optional<troupe::host> host;
  std::optional<troupe::chats> chats;
  std::optional<chat> first;

 private:
  void check_tools();
  void check_sub_agents();
  void check_requests();
  void check_cancelling();

  const std::string engine_;
};

std::vector<pid_t> processes_named(const std::string& name, pid_t ancestor);

}  // namespace troupe::test
