#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <troupe/json_text.hpp>

namespace troupe {

/// The only way to make a `json_text` without checking it.
struct json_text_access {
  static json_text own(std::string valid) {
    json_text out;
    out.owner_ = std::make_shared<const std::string>(std::move(valid));
    out.text_ = *out.owner_;
    return out;
  }

  /// The text that `part` was cut from.
  static std::string_view whole(const json_text& part) {
    return part.owner_ ? std::string_view{*part.owner_} : std::string_view{};
  }

  static json_text share(json_text whole, std::string_view part) {
    whole.text_ = part;
    return whole;
  }
};

}  // namespace troupe
