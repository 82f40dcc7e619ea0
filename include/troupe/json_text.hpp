#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace troupe {

template <class T>
class result;

/// A JSON tree that keeps the order of keys.
using json = nlohmann::ordered_json;

/// Valid JSON on one line: immutable, cheap to copy, and parsed only when somebody reads it.
/// Key order, the spelling of numbers and unknown fields survive.
class json_text {
 public:
  /// No value at all, which is not the same as `null`.
  json_text() = default;

  /// Checks `text`. Fails with `usage` if it is not JSON, and with `limit` beyond 256 levels.
  static result<json_text> parse(std::string text);

  /// Writes `value` out. Invalid UTF-8 becomes U+FFFD.
  static json_text from(const json& value);

  bool empty() const noexcept { return text_.empty(); }

  /// Valid for as long as any copy of this object.
  std::string_view text() const noexcept { return text_; }

  /// Builds a tree; `null` when empty. A lone surrogate becomes U+FFFD, and a number too large
  /// for 64 bits is rounded.
  json value() const;

  friend bool operator==(const json_text& a, const json_text& b) { return a.text_ == b.text_; }

 private:
  friend struct json_text_access;

  std::shared_ptr<const std::string> owner_;
  std::string_view text_;
};

}  // namespace troupe
