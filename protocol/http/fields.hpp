#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <troupe/result.hpp>

namespace troupe::protocol {

/// HTTP header fields, in order. Names compare without regard to case.
using header_list = std::vector<std::pair<std::string, std::string>>;

/// The values of that name, joined by commas; empty if there is none.
std::string header_value(const header_list& headers, std::string_view name);

/// Replaces every field of that name.
void set_header(header_list& headers, std::string_view name, std::string value);

/// Whether `text` may be the name of a field.
bool is_http_token(std::string_view text);

/// Fails with `config` for a header that would break a request's head, or add another header to it.
result<void> check_header(std::string_view name, std::string_view value);

/// A `Content-Type` in lower case, without its parameters.
std::string media_type(std::string_view content_type);

}  // namespace troupe::protocol
