#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/result.hpp>

#include "config/file/encoding.hpp"
#include "protocol/json/view.hpp"

namespace troupe::configuration {

/// Maps an offset in the JSON that was made from a TOML file to a position in that file.
struct source_mark {
  std::size_t offset = 0;
  /// From 1. A column is a code point.
  std::size_t line = 0;
  std::size_t column = 0;
};

/// A configuration file in JSON with comments, which knows where each of its values stands.
/// Views are valid until it is moved.
class document {
 public:
  /// A syntax error names `path`, line and column.
  static result<document> parse(std::string bytes, std::string path);

  /// The servers and rules of a file in TOML, seen as JSON.
  static result<document> parse_toml(std::string bytes, std::string path);

  bool is_toml() const { return !marks_.empty(); }
  const std::string& path() const { return path_; }
  encoding saved_as() const { return source_.saved_as; }

  /// As written, in UTF-8.
  const std::string& text() const { return source_.text; }

  /// An object; empty if the file holds only white space and comments.
  protocol::json_view root() const;

  /// Where a value that was reached from `root` starts in the JSON, and where in `text`. The two
  /// differ only for TOML.
  std::size_t offset(protocol::json_view value) const;
  std::size_t position(protocol::json_view value) const;

  /// `path:line`, for messages.
  std::string place(std::size_t offset) const;

 private:
  const source_mark& mark_at(std::size_t offset) const;
  std::size_t count_line_ends(std::size_t from, std::size_t to) const;
  std::size_t column(std::size_t offset) const;

  std::string path_;
  decoded_text source_;
  /// Strict JSON of the same length as `text`: line ends, comments and trailing commas are blanks.
  std::string strict_;
  /// The line number at the start of each block of bytes, so that `place` takes constant time.
  std::vector<std::size_t> block_lines_;
  /// For TOML: one for each key and value, in order, and where each line starts.
  std::vector<source_mark> marks_;
  std::vector<std::size_t> line_starts_;
};

/// The member that counts, of several with one key; empty if there is none.
protocol::json_child last_member(protocol::json_view object, std::string_view key);

}  // namespace troupe::configuration
