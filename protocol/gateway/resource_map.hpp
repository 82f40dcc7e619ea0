#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/gateway/client_view.hpp"
#include "protocol/serving/envelope.hpp"
#include "protocol/serving/uri_template.hpp"

namespace troupe::protocol {

/// The resources and templates of a workspace's servers, under one set of URIs for each client. A
/// URI stays as it is unless two servers that the client may use list it; each is then
/// `troupe://SERVER/URI`. Hosts want an MCP App's URI to keep its scheme, so `ui://PATH` becomes
/// `ui://troupe/SERVER/PATH`.
class resource_map {
 public:
  /// `lists` must outlive the map unchanged. Each `view` below must have these `tools`.
  resource_map(const catalog& tools, const server_lists& lists);

  /// The JSON array for `resources/list` or `resources/templates/list`.
  std::string list(const client_view& view, list_kind kind) const;

  /// The servers that may own a URI or template. If there are several, the client must name one.
  std::vector<server_item> owners(const client_view& view, std::string_view uri) const;

  /// The URI that names the server too, and whether a URI has that form.
  static std::string qualified(std::string_view server, std::string_view uri);
  static bool looks_qualified(std::string_view uri);

  /// The error for a URI that has not exactly one owner.
  static rpc_error unroutable(std::string_view uri, const std::vector<server_item>& owners);

 private:
  using server_set = std::set<std::string_view>;

  struct listed_template {
    std::string_view server;
    /// Unset if it has an expression that cannot be matched.
    std::optional<uri_template> pattern;
    /// What comes before its first expression.
    std::string prefix;
  };

  /// The servers with a tool that has this app, and that the client may call.
  server_set servers_with_app(const client_view& view, std::string_view uri) const;
  server_set likeliest_servers(const client_view& view, std::string_view uri) const;

  const server_lists& lists_;
  /// By URI or template, the servers that list it.
  std::map<std::string, server_set, std::less<>> listed_;
  /// By URI, the positions in the catalog of the tools that have that app.
  std::multimap<std::string, std::size_t, std::less<>> apps_;
  std::vector<listed_template> templates_;
  std::map<std::string, server_set, std::less<>> schemes_;
};

}  // namespace troupe::protocol
