#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <troupe/chat.hpp>

namespace troupe::protocol {

/// A prompt such as `/model haiku`.
struct slash_command {
  std::string name;
  std::string argument;
};

/// A path such as `/etc/hosts` is no command.
std::optional<slash_command> read_slash_command(std::string_view prompt);

/// What `/model`, `/effort` or `/mode` changes, which is nothing if it has no argument. Unset for
/// any other command.
std::optional<result<chat_changes>> changes_asked_by(const slash_command& command);

/// Such as "Model: haiku. Effort: default. Mode: ask. Account: work."
std::string describe_options(const chat_options& options);

}  // namespace troupe::protocol
