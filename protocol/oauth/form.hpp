#pragma once

// The small formats that all of OAuth is written in.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <troupe/json_text.hpp>

#include "protocol/json/view.hpp"

namespace troupe::oauth {

using form = std::vector<std::pair<std::string, std::string>>;

/// As a query or a request body. Fields with no value are left out.
std::string encode_form(const form& fields);
form decode_form(std::string_view text);
/// The first of that name; empty if there is none.
std::string form_value(const form& fields, std::string_view name);

/// Scopes are separated by spaces. The union keeps their order and drops what is no scope.
std::string unite_scopes(std::string_view first, std::string_view second);
std::string without_scope(std::string_view scopes, std::string_view unwanted);
bool covers_scopes(std::string_view held, std::string_view wanted);

/// Empty unless `body` is a JSON object.
json_text read_object(std::string body);
/// Empty unless the member is a string, or a list of them.
std::string text_in(protocol::json_view object, std::string_view key);
std::vector<std::string> list_in(protocol::json_view object, std::string_view key);
bool lists(const std::vector<std::string>& list, std::string_view item);

/// Somebody else's text, cut short and made safe for a message.
std::string excerpt(std::string_view text);

}  // namespace troupe::oauth
