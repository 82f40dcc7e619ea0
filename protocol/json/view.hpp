#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>

#include <troupe/json_text.hpp>

namespace troupe::protocol {

class json_children;

/// Finds values in JSON text without building a tree or copying. Reading something that is absent
/// or of another type gives an empty view or no value. It does not validate: on text that is not
/// JSON its results mean nothing, but it never reads outside that text.
class json_view {
 public:
  json_view() = default;
  /// `text` must not have white space around it.
  explicit json_view(std::string_view text) : text_(text) {}
  json_view(const json_text& text) : text_(text.text()) {}

  std::string_view text() const { return text_; }
  bool empty() const { return text_.empty(); }
  bool is_object() const { return text_.starts_with('{'); }
  bool is_array() const { return text_.starts_with('['); }
  bool is_string() const { return text_.starts_with('"'); }
  bool is_null() const { return text_ == "null"; }
  bool is_true() const { return text_ == "true"; }

  /// Whether this is a string with that content.
  bool is(std::string_view content) const {
    if (!is_string() || text_.size() < content.size() + 2) return false;
    // Most comparisons are of keys, and end at the first letter.
    return (content.empty() || text_[1] == content[0] || text_[1] == '\\') && spells(content);
  }

  /// Unescaped; a lone surrogate becomes U+FFFD.
  std::optional<std::string> string() const;
  std::optional<std::int64_t> integer() const;
  std::optional<double> number() const;
  std::optional<bool> boolean() const;

  /// The first member with that key. Takes time in proportion to what stands before it.
  json_view operator[](std::string_view key) const;

  /// For range-based `for`; each is empty for any other type.
  json_children members() const;
  json_children elements() const;

 private:
  bool spells(std::string_view content) const;

  std::string_view text_;
};

/// A member of an object, or an element of an array.
struct json_child {
  /// Empty in an array.
  json_view key;
  json_view value;
};

/// A range over the children of an object or array, and also its own iterator.
class json_children {
 public:
  explicit json_children(std::string_view container);

  json_children begin() const { return *this; }
  static std::default_sentinel_t end() { return {}; }
  bool operator==(std::default_sentinel_t) const { return current_.value.empty(); }
  const json_child& operator*() const { return current_; }
  json_children& operator++();

 private:
  std::string_view rest_;
  bool keyed_;
  json_child current_;
};

/// Wraps text that is valid JSON on one line by construction.
json_text unchecked_json(std::string valid);

/// Keeps `part`, which must lie within `whole`, by sharing the text.
json_text slice(const json_text& whole, json_view part);

}  // namespace troupe::protocol
