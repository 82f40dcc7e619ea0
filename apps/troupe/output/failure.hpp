#pragma once

#include <string>

#include <troupe/error.hpp>

#include "apps/troupe/terminal/style.hpp"

namespace troupe::cli {

/// The exit status of a result with `isError`.
inline constexpr int tool_error_status = 5;

int exit_status(errc code);

/// The message without the `server "NAME": ` at its start, for output that names the server
/// already.
std::string without_subject(const error& failure, const std::string& server);

/// For people, in whole lines. Says so if the request may have run.
std::string failure_text(const error& failure, const style& theme);

/// `{"error":{"code","message","delivery"}}`, and the server's own error as `rpc` within it.
std::string failure_json(const error& failure);

}  // namespace troupe::cli
