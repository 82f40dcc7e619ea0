#pragma once

#include <string>
#include <vector>

#include <troupe/chat.hpp>

#include "apps/troupe/session/session.hpp"

/// The forms of `troupe chat`.
namespace troupe::cli::chatting {

struct order {
  session& current;
  const invocation& line;
  /// The words after the action's name, or those of the prompt.
  std::vector<std::string> operands;

  chat_options options() const;

  /// Opens the session too. Only with `need_daemon` is a daemon started.
  result<chats> connect(bool need_daemon = false) const;
  result<chat> open(const chats& all, const std::string& id) const;

  template <class T>
  result<T> await(const pending<T>& operation, const char* doing = "asking about the chat") const {
    return current.await(operation, [doing] { return doing; });
  }
};

result<int> talk(const order& given);
result<int> attach(const order& given);
result<int> list(const order& given);
result<int> cancel(const order& given);
result<int> fork(const order& given);
result<int> remove(const order& given);
result<int> models(const order& given);
result<int> login(const order& given);
result<int> replay(const order& given);

/// Its id for a script to keep, or with `--json` all that is known of it.
result<int> print_chat(const order& given, const chat& which);

}  // namespace troupe::cli::chatting
