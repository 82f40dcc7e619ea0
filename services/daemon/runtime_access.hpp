#pragma once

// What the daemon and its clients need from a host beyond the public API. This header hides CAF
// from them.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <troupe/chat.hpp>
#include <troupe/host.hpp>

#include "services/daemon/activity_log.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::services {

/// Describes the relay that a tenant host serves.
struct tenant_options {
  std::uint64_t client = 0;
  /// Identifies the relay's client. It stays the same when the relay attaches to the next daemon.
  std::string session;
  /// A JSON array, or empty until `set_roots`.
  json_text roots;
  std::optional<share_mode> share;
};

/// The daemon's own host, whose servers report to `log`.
host open_observed_host(const std::shared_ptr<daemon::activity_log>& log, config configuration,
                        host_options options);

/// What the calls of a relay with that `tenant_options::session` are known by.
std::uint64_t client_id_of_relay(const std::string& session);

/// A host for one client of the daemon. It shares the servers, store and threads of `owner`, and
/// must end before it.
host open_tenant_host(const host& owner, tenant_options terms, config configuration,
                      host_options options);

/// Changes a tenant's roots. Ends when it has the copies of its servers that go with them.
pending<void> set_roots(const host& tenant, json_text roots);

/// Counts a client as attached, so that failed servers get their trials, while the handle lives.
subscription register_client(const host& served);

/// For a command that finds no daemon. Its next write fails with `state_lost` if the project's
/// commands had state in the last daemon.
void act_as_command(const host& running);

/// Gives the chats of one project an in-process server, under the name in its `spec`.
void offer_to_chats(const host& owner, const chats& running, const std::string& project,
                    const local_server& server);

/// Whether the user has trusted the code and settings in that folder. Blocks.
result<bool> is_folder_trusted(const host& owner, const std::string& project,
                               const string_map& environment);

/// Keeps an actor bridge to another process open. Drop it before its host ends.
using bridge_handle = std::shared_ptr<void>;

/// Lets the process at the other end use the servers of `owner`. It must be the same build.
bridge_handle export_supervisor(const host& owner, transports::unique_fd socket);

/// The other end of that socket: `borrower` stops running servers itself. If the connection ends,
/// they are all `failed` until this or `use_local_supervisor` is called again.
std::pair<bridge_handle, pending<void>> use_remote_supervisor(const host& borrower,
                                                              transports::unique_fd socket,
                                                              std::uint64_t client);
pending<void> use_local_supervisor(const host& borrower);

/// The same two for chats. The borrower's new chats run in the project of `from`, and its prompts
/// use the environment and imports of `from`.
bridge_handle export_chats(const host& owner, const chats& running, transports::unique_fd socket);
std::pair<bridge_handle, chats> use_remote_chats(const host& borrower, transports::unique_fd socket,
                                                 const load_options& from);

}  // namespace troupe::services
