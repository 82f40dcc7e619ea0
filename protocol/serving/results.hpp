#pragma once

#include <string>
#include <string_view>

#include "protocol/json/view.hpp"
#include "protocol/text/spliced_text.hpp"

namespace troupe::protocol {

/// The whole response with a result of `method`, written for any revision, as a modern client needs
/// it: with `resultType`, the server's identity and, where it may be cached, `ttlMs` and
/// `cacheScope`. Valid values that are already there stay.
spliced_text modern_response(std::string_view id, std::string_view method, const json_text& result,
                             std::string_view server_info);

/// The same for a legacy client. Content that its revision lacks is described in text.
spliced_text legacy_response(std::string_view id, std::string_view revision,
                             const json_text& result);

/// Puts `items` in place of the empty array that is the first member of the response's result. They
/// are shared, and not read.
spliced_text with_items(spliced_text response, std::string_view id, const json_text& items);

/// A `text` content block.
std::string text_block(std::string_view text);

/// Adds `element` to `array`, which is the text of a JSON array.
void append_element(std::string& array, std::string_view element);

}  // namespace troupe::protocol
