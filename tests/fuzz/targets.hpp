#pragma once

// The fuzz targets. Each takes any bytes, and throws if a property of its parsers is broken.

#include <string_view>

namespace troupe::fuzz {

/// JSON and text.
void check_json(std::string_view input);
/// Whatever cuts a stream into messages.
void check_streams(std::string_view input);
/// URLs, headers and OAuth. Each line is one argument.
void check_web(std::string_view input);
/// A conversation in MCP. The first line is `server`, `client` or `relay`: the side that reads it.
void check_sessions(std::string_view input);
/// An engine's events, one a line.
void check_chat(std::string_view input);
/// A file or a line that a person wrote.
void check_config(std::string_view input);

// Parts of the above that have a file of their own.
void check_http_messages(std::string_view input);
void check_oauth(std::string_view input);
void check_client_session(std::string_view input);
void check_relay(std::string_view input);
void check_words(std::string_view input);

}  // namespace troupe::fuzz
