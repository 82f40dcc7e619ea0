#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::protocol {

/// Replaces each invalid UTF-8 sequence with U+FFFD.
void repair_utf8(std::string& text);

/// Makes untrusted text safe for a terminal or a log: control characters, bidirectional overrides
/// and invalid UTF-8 become visible escapes such as `\x1b`. The second form keeps line feeds and
/// tabs.
std::string escape_line(std::string_view text);
std::string escape_text(std::string_view text);

/// Without white space at either end.
std::string_view trim(std::string_view text);

/// The candidate that `name` is most likely a mistyping of; empty if none is close.
std::string nearest(std::string_view name, const std::vector<std::string>& candidates);

/// `; did you mean "x"?` for the nearest candidate, or nothing.
std::string suggestion(std::string_view name, const std::vector<std::string>& candidates);

/// For messages: `250 ms`, `30 s`, `5 min`; `100 bytes`, `64 MiB`.
std::string describe(std::chrono::milliseconds duration);
std::string describe_bytes(std::size_t bytes);

/// The message of the exception that is being handled, whatever its type.
std::string current_exception_message();

}  // namespace troupe::protocol
