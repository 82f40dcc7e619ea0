#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/file/document.hpp"

/// Each function returns a document's text with one change, and all other bytes as they were.
namespace troupe::configuration {

/// A member to be written: `json` on one line or, if that is empty, an object of `members`.
struct new_member {
  std::string key;
  std::string json;
  std::vector<new_member> members;
};

/// Appends to `object`, with the document's indentation, line ends and use of trailing commas.
/// An empty `object` stands for the root of a document that has none.
std::string with_member(const document& file, protocol::json_view object, const new_member& member);

/// Comments within the member go with it; those around it stay.
std::string without_member(const document& file, protocol::json_view object,
                           protocol::json_view key);

std::string with_value(const document& file, protocol::json_view old_value, std::string_view json);

}  // namespace troupe::configuration
