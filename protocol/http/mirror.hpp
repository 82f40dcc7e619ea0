#pragma once

// The parts of a modern request that HTTP repeats in headers, for whoever routes it.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/result.hpp>

#include "protocol/http/fields.hpp"
#include "protocol/json/view.hpp"

namespace troupe::protocol {

/// An argument that a tool's schema marks with `x-mcp-header`.
struct mirrored_argument {
  /// The keys that lead to it.
  std::vector<std::string> path;
  /// In full: `Mcp-Param-Region`.
  std::string header;

  bool operator==(const mirrored_argument&) const = default;
};

/// Fails if an annotation breaks the rules, with words that follow "dropped the tool:".
result<std::vector<mirrored_argument>> mirrored_arguments(json_view input_schema);

/// The `Mcp-Param-*` headers of one call, encoded.
header_list argument_headers(const std::vector<mirrored_argument>& mirrored, json_view arguments);

/// What `Mcp-Name` stands for in this request, if it has that header. Not encoded.
std::optional<std::string> mirrored_name(std::string_view method, json_view params);

/// Wraps a value as `=?base64?...?=` if a header cannot hold it as it is.
std::string encode_header_value(std::string_view value);
/// No value if the wrapper is broken.
std::optional<std::string> decode_header_value(std::string_view text);

}  // namespace troupe::protocol
