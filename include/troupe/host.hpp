#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>
#include <troupe/events.hpp>
#include <troupe/host_options.hpp>
#include <troupe/pending.hpp>
#include <troupe/resource.hpp>
#include <troupe/scope.hpp>
#include <troupe/status.hpp>
#include <troupe/subscription.hpp>

namespace troupe {

/// Troupe's version, as `MAJOR.MINOR.PATCH`.
std::string_view version();

class local_server;

/// For `host::wait_ready`.
struct ready_options {
  /// Waits for this server alone.
  std::string server;
  /// Default: the longest start-up timeout of the servers waited for; without `wait_for_retries`,
  /// twice that plus the probe timeout. Zero means no limit.
  std::optional<milliseconds> timeout;
  /// If false, a server is no longer waited for once its own start-up timeout has passed.
  bool wait_for_retries = true;
  /// If true, a server is no longer waited for once it offers cached tools.
  bool accept_cached = false;
};

/// For `host::reconnect`.
struct reconnect_options {
  /// If an attempt is under way, makes a new one after it instead of waiting for its outcome.
  bool fresh = false;
};

/// For `host::remove`.
struct remove_options {
  /// Keeps the server listed as `removed`, so that `connect` can revive it.
  bool tombstone = true;
};

/// For `host::resolve`.
struct resolve_options {
  /// Whether to add the server's OAuth token, which is refreshed first if that is due.
  bool oauth = true;
};

/// For `host::login`.
struct login_options {
  /// Shows the person where to log in. The link is HTTPS, or HTTP on this machine. Is not called
  /// for a grant that needs no person.
  std::function<void(const std::string& link)> on_link;
  /// For the whole login. Zero means no limit.
  milliseconds timeout{600'000};
  /// The authorization server that the person has agreed to send the entry's client secret, key or
  /// assertion to. An entry without `oauth.issuer` needs this once, if that is on another origin
  /// than the MCP server.
  std::string confirmed_issuer;
};

/// Runs a configuration's servers under a supervisor. Thread-safe.
class host {
 public:
  /// Starts the servers in parallel and returns without waiting for them.
  explicit host(config configuration, host_options options = {});
  /// Shuts down, and waits for the servers' processes and for running callbacks.
  ~host();
  host(host&&) noexcept;
  host& operator=(host&&) noexcept;

  /// Starts every idle server, and from now on those that are added. Does not wait for them.
  pending<void> start();

  /// Ends when no server is connecting any more, or else after `settings::startup_window`.
  pending<ready_report> wait_started() const;

  /// Ends when no server is connecting or reconnecting and tool-change callbacks have returned,
  /// or at the deadline, which is not an error: the report names who is still pending. With an
  /// `executor`, blocking on it does not wait for the callbacks.
  pending<ready_report> wait_ready(const ready_options& options) const;
  /// An overload, because g++ 12 mishandles a default argument inside `co_await`.
  pending<ready_report> wait_ready() const { return wait_ready({}); }

  /// Every server as it stands now, sorted by name.
  pending<std::vector<server_info>> servers() const;

  /// The same without waiting, so that a callback can read it. It is at least as new as the event
  /// being handled. Empty until the configuration has been taken in, and after shutdown.
  std::vector<server_info> statuses() const;

  /// One server's status, entry and capabilities. Does not start it.
  pending<server_details> describe(std::string server) const;

  /// What the server last wrote to stderr, up to 64 KiB, earlier runs included. Secrets are
  /// masked; control characters are not escaped. Fails for a server that is disabled, removed,
  /// untrusted or invalid.
  pending<std::string> logs(std::string server) const;

  /// Fills in the server's entry as a launch would, running its `!command`s.
  pending<resolved_server> resolve(std::string server, resolve_options options = {}) const;

  /// Logs in with OAuth, and reconnects the servers that use this login. Ends when the token is
  /// stored and the next call would use it. Concurrent logins for one server share one link.
  pending<void> login(std::string server, login_options options);

  /// Hands a waiting login the address at which the browser ended up, for when the browser runs on
  /// another machine. If no login expects it, this fails with `usage` and the logins go on.
  pending<void> paste_redirect(std::string address);

  /// Forgets the server's tokens, and asks the authorization server to revoke them.
  pending<void> logout(std::string server);

  /// The host's own scope, named `main`.
  scope main_scope() const;

  /// Opens a child of the main scope; see `scope::open_child`.
  scope open_scope(std::string name, scope_options options = {}) const;

  /// Grows whenever the tools or instructions of any scope may have changed.
  std::uint64_t revision() const;

  /// The lists of one server, which is connected if need be, or of all that are connected. Waits
  /// for those that are loading, and loads again one whose last load failed.
  pending<resource_list> resources(std::string server) const;
  pending<resource_list> resources() const { return resources({}); }
  pending<std::vector<prompt>> prompts(std::string server) const;
  pending<std::vector<prompt>> prompts() const { return prompts({}); }

  /// Loads a list again, for one server or all that are connected.
  pending<void> refresh(list_kind list, std::string server);
  pending<void> refresh(list_kind list) { return refresh(list, {}); }

  /// Each gives the MCP result as the server sent it.
  pending<json_text> read(std::string server, std::string_view uri,
                          call_options options = {}) const;
  pending<json_text> get_prompt(std::string server, std::string_view name,
                                const string_map& arguments = {}, call_options options = {}) const;
  pending<json_text> complete(const completion_request& request) const;

  /// Sends a request that Troupe has no function for, and gives its result. It counts as a write,
  /// and is never repeated if it may have run. `params` is an object without `_meta`, or empty.
  /// Fails with `usage` for `initialize`, `tools/call`, subscriptions and notifications.
  pending<json_text> request(std::string server, std::string method, json_text params = {},
                             call_options options = {}) const;

  /// Starts a server that is idle, failed or removed, and ends when it is connected.
  pending<server_info> connect(std::string server);

  /// The same for an entry that is in no file. Reloads keep it. An equal entry leaves the
  /// server of that name alone, and a different one replaces it.
  pending<server_info> connect(server_config entry);

  /// The same for a server that runs inside this process; see `<troupe/local_server.hpp>`.
  pending<server_info> connect(const std::string& name, const local_server& server);

  /// Replaces the server's connection and resets its breaker. Concurrent requests share one
  /// reconnect, which goes on if one of them is cancelled.
  pending<server_info> reconnect(std::string server, reconnect_options options = {});

  /// Stops a server and cancels its calls. It is then idle and offers no tools.
  pending<void> disconnect(std::string server);

  /// Like `disconnect`, but no call starts the server again. Edits no file.
  pending<void> remove(std::string server, remove_options options = {});

  /// Switches to another configuration. Servers whose entry is unchanged are left alone.
  pending<void> apply(config configuration);

  /// Reads the configuration's files again and applies them. If one is broken, nothing changes.
  pending<void> reload();

  /// Trusts and starts these entries, exactly as given. With a store, that lasts until one changes.
  /// To trust the project's folder, pass an empty entry, or a user's entry that needs its code.
  pending<void> trust(std::vector<server_config> entries);

  /// Each overrides the setting of that name from now on, also across reloads.
  pending<void> set_project_config(bool enabled);
  pending<void> set_filters(std::vector<std::string> names);
  pending<void> set_resource_notifications(bool enabled);

  /// Reports the status of each server that is not idle, then each change, in order. Callbacks run
  /// on the runtime's threads, one at a time for each subscription. Here and below, a listener
  /// that falls more than 16 MiB behind loses its oldest events.
  subscription on_status(std::function<void(const server_info&)> callback) const;

  /// Reports that `revision` grew. Changes during the callback cause one more call.
  subscription on_tools_changed(std::function<void()> callback) const;

  /// Reports every notification, after any refresh that it caused. While there is no listener,
  /// the newest 100 are kept for the first.
  subscription on_notification(std::function<void(const notification&)> callback) const;

  /// Reports each change of a server's list, once the new one can be read.
  subscription on_list_changed(std::function<void(const list_change&)> callback) const;

  /// Reports changes of all resources that are subscribed to, as by `subscribe` or
  /// `settings::resource_notifications`.
  subscription on_resource_updated(std::function<void(const resource_update&)> callback) const;

  /// Subscribes to one resource until the last handle for it is gone, and reports its changes.
  /// Starts an idle server, and subscribes again on each new connection; a change in between is not
  /// reported. The callback gets an error if the server is unknown or unusable, takes no
  /// subscriptions or refuses this one. The subscription stays, in case that changes.
  subscription subscribe(std::string server, std::string uri,
                         std::function<void(const result<resource_update>&)> callback) const;

  /// Reports the outcome of each reload, also of one that a changed file has caused. After an error
  /// the old configuration stays in use.
  subscription on_reload(std::function<void(const result<void>&)> callback) const;

  /// Reports a server's prompts whenever they change, beginning with those already loaded. An
  /// empty list means that they are gone.
  subscription on_prompts(
      std::function<void(const std::string& server, const std::vector<prompt>&)> callback) const;

  /// Cancels the pending operations of the host and its scopes, and stops the servers. Ends when
  /// their processes are gone. May be repeated. Chats and gateways go on until they are destroyed.
  pending<void> shutdown();

  class impl;

 private:
  explicit host(std::shared_ptr<impl> state);

  std::shared_ptr<impl> impl_;
};

}  // namespace troupe
