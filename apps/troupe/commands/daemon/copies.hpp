#pragma once

#include "apps/troupe/session/command_context.hpp"

/// What the commands share that look into the daemon.
namespace troupe::cli {

/// The daemon's status. Fails if none runs, with a message that ends in `consequence`.
result<json_text> require_daemon(const command_context& current, const std::string& consequence);

/// The copy whose number is the value of `option`. If `server` is not empty, it must have that
/// name.
result<daemon::running_copy> find_copy(const command_context& current, const invocation& line,
                                       std::string_view option, const std::string& server = {});

/// Puts the copy's number and name in front of the message.
error about_copy(std::uint64_t copy, const std::string& server, error failure);

/// Pauses between two looks of `--follow`. False once the user has interrupted or stdout is closed.
bool keep_following(command_context& current);

}  // namespace troupe::cli
