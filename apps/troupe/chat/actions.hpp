#pragma once

#include <string>
#include <vector>

#include <troupe/chat.hpp>

#include "apps/troupe/session/command_context.hpp"

/// The forms of `troupe chat`.
namespace troupe::cli::chat_actions {

/// What each action of `troupe chat` is run with.
struct action_context {
  command_context& current;
  const invocation& line;
  /// The words after the action's name, or those of the prompt.
  std::vector<std::string> operands;

  chat_options options() const;

  /// Opens the command's host and its chats. Starts a daemon only if `need_daemon` is set.
  result<chats> connect(bool need_daemon = false) const;
  result<chat> open(const chats& all, const std::string& id) const;

  template <class T>
  result<T> await(const pending<T>& operation, const char* doing = "asking about the chat") const {
    return current.await(operation, [doing] { return doing; });
  }
};

result<int> run_prompt(const action_context& context);
result<int> attach(const action_context& context);
result<int> list(const action_context& context);
result<int> cancel(const action_context& context);
result<int> fork(const action_context& context);
result<int> remove(const action_context& context);
result<int> rename(const action_context& context);
result<int> checkpoints(const action_context& context);
result<int> diff(const action_context& context);
result<int> restore(const action_context& context);
result<int> rules(const action_context& context);
result<int> forget(const action_context& context);
result<int> models(const action_context& context);
result<int> login(const action_context& context);
result<int> replay(const action_context& context);

/// Prints the chat's id, or with `--json` its whole description.
result<int> print_chat(const action_context& context, const chat& which);

}  // namespace troupe::cli::chat_actions
