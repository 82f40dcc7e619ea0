#pragma once

// The one policy for proxies and redirects, for MCP and OAuth requests alike.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/http/url.hpp"

namespace troupe::protocol {

/// How requests leave this machine. Each field may be empty.
struct network_policy {
  std::string http_proxy;
  std::string https_proxy;
  std::string no_proxy;
  /// Absolute. Trusted besides the system's certificates.
  std::string ca_file;
  /// Take the place of the system's.
  std::string system_ca_file;
  std::string system_ca_dir;

  bool operator==(const network_policy&) const = default;
};

/// Reads `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy`, in lower case and then in
/// capitals, and `SSL_CERT_FILE` and `SSL_CERT_DIR`.
network_policy network_from(
    const std::function<std::optional<std::string>(std::string_view)>& variable);

/// The proxy to ask for `target`, if any; never one for a loopback host.
result<std::optional<url>> proxy_for(const url& target, const network_policy& policy);

bool is_redirect(int status);

/// Where a redirect leads, after `followed` others, or why it is refused, in words that follow
/// "the server". Whoever follows one to another origin must send no credentials there.
result<url> follow_redirect(const url& from, bool is_get, int status, std::string_view location,
                            int followed);

}  // namespace troupe::protocol
