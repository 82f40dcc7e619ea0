#pragma once

#include <optional>
#include <string>
#include <vector>

#include <troupe/result.hpp>

#include "apps/troupe/schema/schema.hpp"

namespace troupe::cli {

/// A `key=value` word, with the file read if it named one.
struct assignment {
  std::string key;
  std::string value;
  bool from_file = false;
};

/// A call's arguments as the user gave them, checked as far as that can be without a schema.
struct written_arguments {
  /// The object of `--args`; empty without that option.
  json_text object;
  std::vector<assignment> assignments;
};

/// Reads `--args` and `key=value` words. In both, `@path` stands for that file's content, and a
/// leading `@@` for one `@`.
result<written_arguments> read_arguments(const std::optional<std::string>& object,
                                         const std::vector<std::string>& words);

/// One value as JSON, typed by `wanted`, a part of `schema`. Where a string and another type both
/// fit, the other wins, except for a file.
result<std::string> typed_value(const assignment& given, protocol::json_view wanted,
                                const input_schema& schema);

/// The object to send: the members of `--args` as written, replaced or followed by the
/// assignments, each typed by the schema. Fails with `usage`, naming the argument.
result<json_text> type_arguments(const written_arguments& written, const input_schema& schema);

}  // namespace troupe::cli
