#pragma once

#include <string>
#include <string_view>

#include <troupe/config.hpp>

namespace troupe::configuration {

constexpr std::string_view browser_filter = "browser";
constexpr std::string_view exa_filter = "exa";

/// Whether an entry drives a web browser, by its name, its host or the package that it runs.
bool is_browser_server(const server_config& entry);

/// Whether an entry is Exa's server, by its name or its host.
bool is_exa_server(const server_config& entry);

/// Whether an Exa entry's `tools` option asks for more than the web search.
bool wants_more_than_exa_search(const server_config& entry);

/// The key in an Exa entry, as written; empty if there is none.
std::string exa_key(const server_config& entry);

}  // namespace troupe::configuration
