#pragma once

#include <string>
#include <string_view>

#include <troupe/error.hpp>

namespace troupe::protocol {

/// Adds the last 4 KiB of a server's stderr, escaped, to a message about its failure.
std::string with_stderr(std::string message, std::string_view diagnostics);

/// A server's name as a word of a shell command.
std::string shell_word(const std::string& name);

/// The error of a server that the breaker has stopped.
error suspension(const std::string& reason, const error& last_failure);

/// A running server does not know what a workspace calls it. This adds the name, and where that
/// helps the remedy and the file that configures it.
error attribute(error failure, std::string_view server, std::string_view source);

}  // namespace troupe::protocol
