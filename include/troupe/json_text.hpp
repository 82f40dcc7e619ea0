#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <nlohmann/json_fwd.hpp>

// Its version is part of the name of its types, so the linker would only report unknown functions.
#if defined(TROUPE_NLOHMANN_JSON_VERSION) &&                                \
    TROUPE_NLOHMANN_JSON_VERSION != NLOHMANN_JSON_VERSION_MAJOR * 10000 +   \
                                        NLOHMANN_JSON_VERSION_MINOR * 100 + \
                                        NLOHMANN_JSON_VERSION_PATCH
#error "Troupe was built with another release of nlohmann_json: use that one, or rebuild Troupe"
#endif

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
  json_text(const json_text&) = default;
  json_text& operator=(const json_text&) = default;
  /// These leave `other` empty.
  json_text(json_text&& other) noexcept
      : owner_(std::move(other.owner_)), text_(std::exchange(other.text_, {})) {}
  json_text& operator=(json_text&& other) noexcept {
    owner_ = std::move(other.owner_);
    text_ = std::exchange(other.text_, {});
    return *this;
  }

  /// Checks `text`. Fails with `usage` if it is not JSON, and with `limit` beyond 256 levels.
  static result<json_text> parse(std::string text);

  /// Writes `value` out. Invalid UTF-8 becomes U+FFFD. Throws `bad_result` with `usage` if any
  /// part is discarded, which is what `json::parse` gives for bad text when told not to throw.
  static json_text from(const json& value);

  /// Whether there is no value at all.
  bool empty() const noexcept { return text_.empty(); }

  /// Valid for as long as any copy of this object.
  std::string_view text() const noexcept { return text_; }

  /// Builds a tree; `null` when empty. A lone surrogate becomes U+FFFD, and a number too large
  /// for 64 bits is rounded.
  json value() const;

  /// Compares the text, so spacing and the order of keys count.
  friend bool operator==(const json_text& a, const json_text& b) { return a.text_ == b.text_; }

 private:
  friend struct json_text_access;

  std::shared_ptr<const std::string> owner_;
  std::string_view text_;
};

}  // namespace troupe
