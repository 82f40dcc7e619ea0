#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "transports/cluster/certificates.hpp"
#include "transports/cluster/channel.hpp"
#include "transports/cluster/revocation_list.hpp"

namespace troupe::transports {

/// How a member connects to the others.
struct network_options {
  std::string tls_dir;
  /// `HOST:PORT`; empty for a member that only dials.
  std::string listen;
  /// Members refuse each other unless their versions are equal.
  std::string version;
  std::chrono::milliseconds peer_timeout{0};
  /// Where revocations are kept besides `tls_dir`, which may be read-only. May be empty.
  std::string state_dir;
};

/// The result of `open_network`.
struct opened_network {
  std::shared_ptr<channel_factory> channels;
  /// `listen`, with the port that was chosen.
  std::string address;
  /// Equal for the processes that use one certificate on machines of one name.
  std::string origin;
  std::shared_ptr<revocation_list> revocations;
  /// The name in this member's certificate.
  std::string name;
};

/// Checks the certificates, listens, and loads `troupe-network.so` from beside the keeper. That is
/// a file of its own because merely linking CAF's network libraries costs every host 1.4 MiB.
result<opened_network> open_network(const network_options& options);

/// As `revocation_list::admit`.
using admission_check = std::function<std::shared_ptr<void>(const std::string& member, int socket)>;

/// What `open_network` hands to the network module.
struct channel_factory_setup {
  network_options options;
  member_tls_identity identity;
  /// Closed for a member that only dials.
  unique_fd listener;
  std::uint16_t port = 0;
  admission_check admit;
};

}  // namespace troupe::transports

/// The module's one function. The number goes up when what it takes or gives changes.
extern "C" void troupe_make_channel_factory_3(
    troupe::transports::channel_factory_setup& setup,
    std::shared_ptr<troupe::transports::channel_factory>& made);
