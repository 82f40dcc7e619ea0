#pragma once

#include <string>
#include <string_view>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

/// The whole response with a result of `method`, written for any revision, as a modern client needs
/// it: with `resultType`, the server's identity and, where it may be cached, `ttlMs` and
/// `cacheScope`. Values that are already there stay. The result is copied once.
std::string modern_response(std::string_view id, std::string_view method, json_view result,
                            std::string_view server_info);

/// The same for a legacy client. Content that its revision lacks is described in text.
std::string legacy_response(std::string_view id, std::string_view revision, json_view result);

/// A `text` content block.
std::string text_block(std::string_view text);

/// Adds `element` to `array`, which is the text of a JSON array.
void append_element(std::string& array, std::string_view element);

}  // namespace troupe::protocol
