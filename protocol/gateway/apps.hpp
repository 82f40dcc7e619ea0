#pragma once

// MCP Apps among the tools of several servers. An app is a `ui://` resource, which a tool names to
// show its result. Its view then calls tools by the names that its own server has for them.

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/gateway/client_view.hpp"

namespace troupe::protocol {

constexpr std::string_view app_scheme = "ui://";

/// A tool's definition with another URI for its app.
std::string with_app_uri(json_view definition, std::string_view uri);

/// The result of `resources/read` with the URI that the client has asked for in place of `own_uri`.
json_text with_content_uri(const json_text& result, std::string_view own_uri, json_view asked);

/// The tools that a view may mean by a name without a server. If several servers with apps have
/// one, only those whose apps the client has `opened` count, unless it has opened none of them.
std::vector<const catalog::entry*> tools_meant_by_view(const client_view& view,
                                                       std::string_view name,
                                                       const std::set<std::string>& opened);

}  // namespace troupe::protocol
