#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/gateway/client_view.hpp"
#include "protocol/serving/envelope.hpp"

namespace troupe::protocol {

/// The resources and templates of the servers that a client may use, under one set of URIs. A URI
/// stays as it is unless two servers list it; each is then `troupe://SERVER/URI`. Hosts want an
/// MCP App's URI to keep its scheme, so `ui://PATH` becomes `ui://troupe/SERVER/PATH`.
class resource_map {
 public:
  /// Both must outlive the map.
  resource_map(const client_view& view, const server_lists& lists);

  /// The result of `resources/list` or `resources/templates/list`.
  std::string list(list_kind kind) const;

  /// The servers that may own a URI or template. If there are several, the client must name one.
  std::vector<server_item> owners(std::string_view uri) const;

  /// The URI that names the server too, and whether a URI has that form.
  static std::string qualified(std::string_view server, std::string_view uri);
  static bool looks_qualified(std::string_view uri);

  /// The error for a URI that has not exactly one owner.
  static rpc_error unroutable(std::string_view uri, const std::vector<server_item>& owners);

 private:
  /// A resource or template in a server's list, or with the kind `tools` the app of a tool.
  struct listed_resource {
    std::string_view server;
    list_kind kind;
    std::string uri;
    json_view definition;
  };

  const client_view& view_;
  std::vector<listed_resource> items_;
};

}  // namespace troupe::protocol
