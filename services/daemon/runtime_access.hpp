#pragma once

// What the daemon and its commands need of the runtime. Not part of the public API.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <troupe/chat.hpp>
#include <troupe/host.hpp>

#include "services/daemon/server_copies.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::services {

/// One relay, as the daemon knows it.
struct tenant_options {
  std::uint64_t client = 0;
  /// Names the relay's client to every daemon that it attaches to.
  std::string session;
  /// A JSON array, or empty until `set_roots`.
  json_text roots;
  std::optional<share_mode> share;
};

/// A host for one client of the daemon. It shares the servers, store and threads of `owner`, and
/// must end before it.
host open_tenant_host(const host& owner, tenant_options terms, config configuration,
                      host_options options);

/// Ends when the guest has the copies of its servers that go with these roots.
pending<void> set_roots(const host& tenant, json_text roots);

/// Says that a gateway's client is attached, for as long as the handle lives.
subscription register_client(const host& served);

/// For a command that finds no daemon: it is told if its project's commands have lost their state
/// with the last one.
void act_as_command(const host& running);

/// Dropping it closes the connection, which must happen before its host ends.
using bridge_handle = std::shared_ptr<void>;

/// Lets the process at the other end use the servers of `owner`. It must be the same build.
bridge_handle export_supervisor(const host& owner, transports::unique_fd socket);

/// The other end: from now on `user` runs no servers of its own. If the connection ends, they
/// are all `failed` until this or `use_local_supervisor` is called again.
std::pair<bridge_handle, pending<void>> use_remote_supervisor(const host& user,
                                                              transports::unique_fd socket,
                                                              std::uint64_t client);
pending<void> use_local_supervisor(const host& user);

/// The same pair for chats. Those that the borrower starts are in the project of `from`, and
/// its prompts bring that environment and those imports.
bridge_handle export_chats(const host& owner, const chats& running, transports::unique_fd socket);
std::pair<bridge_handle, chats> use_remote_chats(const host& user, transports::unique_fd socket,
                                                 const load_options& from);

/// Sorted by name, then oldest first.
pending<std::vector<daemon::running_copy>> list_copies(const host& owner, std::uint64_t viewer,
                                                       const std::string& project = {});
pending<std::string> log_of_copy(const host& owner, std::uint64_t copy);
pending<void> reconnect_copy(const host& owner, std::uint64_t copy);

}  // namespace troupe::services
