#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include <troupe/gateway.hpp>
#include <troupe/host.hpp>

#include "services/daemon/activity_log.hpp"
#include "services/daemon/service/log.hpp"
#include "services/daemon/socket/control_record.hpp"
#include "transports/io/unsent_budget.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::daemon {

using audit_sink = std::function<void(std::span<const call_record>)>;

/// What the daemon runs for one relay: a host on that relay's project and environment, and a
/// gateway in front of it. Creating and destroying it may block.
class relay_tenant {
 public:
  /// `hello` is the relay's `attach` record. All the daemon's clients share `budgets`.
  static result<std::shared_ptr<relay_tenant>> open(const troupe::host& owner, std::uint64_t client,
                                                    const control_record& hello,
                                                    const log_sink& log, const audit_sink& audit,
                                                    const transports::client_budgets& budgets,
                                                    const std::shared_ptr<activity_log>& activity);
  relay_tenant(troupe::host opened, std::string project_dir, bool reloads)
      : host(std::move(opened)), project(std::move(project_dir)), has_files(reloads) {}
  ~relay_tenant();

  /// What the relay's client calls itself; empty until it has said.
  std::string host_name() const;

  troupe::host host;
  const std::string project;
  /// Whether there are files to reload. False for `attach NAME -- COMMAND`.
  const bool has_files;
  /// The relay's end of the socket for MCP.
  transports::unique_fd socket;
  /// Ends when the gateway is done with the relay.
  std::optional<pending<void>> served;

 private:
  std::shared_ptr<activity_log> activity_;
  std::uint64_t client_id_ = 0;
  subscription statuses_;
  std::optional<gateway> gateway_;
};

/// The `roots` of a record: a JSON array, or empty if it has none.
json_text roots_in(const control_record& fields);

/// Two connected sockets.
result<std::pair<transports::unique_fd, transports::unique_fd>> socket_pair();

}  // namespace troupe::daemon
