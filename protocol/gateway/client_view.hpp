#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <troupe/resource.hpp>

#include "protocol/gateway/access.hpp"
#include "protocol/models/schema_repair.hpp"
#include "protocol/tools/catalog.hpp"

namespace troupe::protocol {

/// The tools that a gateway adds for deferred servers. No server's tool can have these names.
constexpr std::string_view search_tool_name = "search_tools";
constexpr std::string_view call_tool_name = "call_tool";

/// The definitions that each server has listed, by `list_kind`. Null for none, and for tools.
using server_lists =
    std::map<std::string, std::array<std::shared_ptr<const std::vector<json_text>>, 4>,
             std::less<>>;

/// A tool, prompt or resource of one server, by that server's own name or URI for it.
struct server_item {
  std::string server, name;

  bool operator==(const server_item&) const = default;
  bool operator<(const server_item& other) const {
    return std::tie(server, name) < std::tie(other.server, other.name);
  }
};

/// Prompts by the name that a client of all servers knows.
using prompt_index = std::map<std::string, server_item, std::less<>>;

/// A snapshot of the tools and prompts that one client of a gateway is offered.
struct client_view {
  std::shared_ptr<const catalog> tools;
  std::shared_ptr<const scope_view> scope;
  const allow_list& allow;
  /// If not empty, the client sees only this server, with its names unchanged.
  std::string_view only_server;
  bool sees_hidden = true;
  /// Whether the client shows MCP Apps, and so keeps their own tools from its model.
  bool shows_apps = false;
  /// Whether any client's list is repaired, so that a call may use aliases. A modern client need
  /// not name itself in a call.
  bool takes_aliases = false;
  /// The servers of which the client gets nothing, whatever its token allows. May be null.
  std::shared_ptr<const std::set<std::string, std::less<>>> withheld;

  /// Whether the token and the scope let the client use a prompt or, with no name, the whole
  /// server.
  bool may_use(std::string_view server, std::string_view name = {}) const;
  /// Whether the client may use anything of the server.
  bool reaches(std::string_view server) const;

  bool may_call(const catalog::entry& item) const;
  /// The offer of the client's only server; null if it has none yet, or the client has all servers.
  const tool_offer* only_offer() const;
  /// Whether nothing keeps any part of that server from the client.
  bool is_unrestricted() const;

  /// Finds a tool by the name that the client knows. Null also if the client may not call it.
  const catalog::entry* find_tool(std::string_view name) const;
  server_item origin_of(const catalog::entry& item) const {
    return {tools->source_of(item).server, tools->tool_of(item).own_name};
  }
  /// The arguments under the names that the tool's server knows. Fails with `usage`.
  result<json_text> own_arguments(const server_item& tool, const json_text& arguments) const;
  bool has_deferred_tools() const;

  /// Each gives the JSON array of definitions.
  std::string tools_list(provider_set repair_for) const;
  std::string prompts_list(const server_lists& lists) const;
  /// The result of `search_tools`, which is for a client of all servers. See `search_catalog`.
  std::string tool_search(std::string_view query) const;

  /// Also has the prompts that the client may not use. Of the view, only `only_server` and
  /// `withheld` count.
  prompt_index index_prompts(const server_lists& lists) const;
  std::string instructions() const;

 private:
  /// A prompt with the name that the client sees.
  struct named_prompt {
    std::string name;
    server_item origin;
    json_text definition;
  };

  bool covers(std::string_view server) const {
    if (withheld && withheld->contains(server)) return false;
    return only_server.empty() || server == only_server;
  }
  /// The URIs of MCP Apps that must name their server: those that several servers offer the client,
  /// and those that look as if they did.
  std::set<std::string_view> ambiguous_apps() const;
  bool is_deferred(const catalog::entry& item) const;
  std::string definition_of(const catalog::entry& item,
                            const std::set<std::string_view>& ambiguous) const;
  std::vector<named_prompt> prompts(const server_lists& lists) const;
};

/// The providers that `gateway_settings::repair_schemas` gives the client of that name.
provider_set providers_of_client(const gateway_settings& rules, std::string_view client_name);

/// The catalog's name for what a client of all servers calls `server__tool`.
std::string catalog_name_of(std::string_view merged_name);

}  // namespace troupe::protocol
