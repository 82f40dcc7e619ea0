#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>
#include <troupe/host_options.hpp>

#include "transports/connection.hpp"
#include "transports/io/reactor.hpp"
#include "transports/memory_budget.hpp"
#include "transports/os/clocks.hpp"
#include "transports/process/lease.hpp"
#include "transports/store/host_storage.hpp"
#include "transports/store/store.hpp"

namespace troupe::oauth {
class credential_store;
}

namespace troupe::actors {

class cluster_host_extension;
class server_activity_observer;
struct server_spec;

/// The actors' only way to do I/O, which tests replace with fakes. It belongs to one process and is
/// never sent in a message.
struct io_services {
  using task = std::function<void()>;
  /// Dropping it ends the activity.
  using activity = std::shared_ptr<void>;

  std::shared_ptr<transports::connector> connector;
  std::shared_ptr<transports::memory_budget> budget;
  /// Null on a virtual clock.
  transports::reactor* reactor = nullptr;
  /// Null outside a cluster. `lease` is also null on a member that is not a node.
  std::shared_ptr<cluster_host_extension> cluster;
  std::shared_ptr<transports::lease> lease;

  /// The time since 1970.
  std::function<milliseconds()> wall_clock = transports::wall_time;

  /// Runs a task that may block.
  std::function<void(task)> offload;
  /// The same for OAuth requests and logins, which can take long. May be empty.
  std::function<void(task)> offload_oauth;

  /// May be null. Use it only in `with_store`, whose tasks run in order.
  std::shared_ptr<transports::store> store;
  std::function<void(task)> with_store;
  /// The same goes for this, which is the store unless the host has its own.
  std::shared_ptr<transports::tool_cache> tool_cache;
  /// The logins, in the store or in the host's own storage.
  std::shared_ptr<oauth::credential_store> credentials;

  /// Runs a program and gives what it printed, or why that failed.
  std::function<activity(const protocol::launch& command, std::size_t max_bytes,
                         std::function<void(result<std::string>)> done)>
      run_command;

  /// May be empty.
  std::function<result<activity>(std::vector<std::string> files, task on_change)> watch_files;

  /// Makes the observer of a copy, each time that a server actor starts. Only the daemon has this.
  using observer_factory = std::function<std::shared_ptr<server_activity_observer>(
      std::uint64_t copy, const server_spec&)>;
  observer_factory observe;

  /// The host's own functions. Each may be empty, and may block.
  std::function<std::optional<std::string>(std::string_view)> lookup_variable;
  std::function<result<config>()> load;
  std::function<void(const std::string& filter, const std::string& key)> on_filtered_key;
  std::function<result<void>(process_launch&)> on_launch;
  /// Whether the host has set `host_options::renew_entry`.
  bool renews_entries = false;
};

}  // namespace troupe::actors
