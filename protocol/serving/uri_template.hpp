#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/result.hpp>

namespace troupe::protocol {

/// An RFC 6570 template with `{name}` and `{+name}`, read backwards: from a URI to its variables.
class uri_template {
 public:
  /// Fails with `usage` on any other expression.
  static result<uri_template> parse(std::string_view text);

  /// The variables as a JSON object of percent-decoded strings, none of them empty. An earlier one
  /// takes as much as it can. Linear in the length of `uri`.
  std::optional<json_text> match(std::string_view uri) const;

 private:
  struct part {
    /// A variable's name, or literal text.
    std::string text;
    bool variable = false;
    bool crosses_segments = false;

    bool takes(char c) const { return crosses_segments || (c != '/' && c != '?' && c != '#'); }
  };

  std::vector<part> parts_;
};

}  // namespace troupe::protocol
