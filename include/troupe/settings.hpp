#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace troupe {

using std::chrono::milliseconds;
/// Sorted, and searchable with a `std::string_view`.
using string_map = std::map<std::string, std::string, std::less<>>;

/// When a lost connection is tried again, and when the circuit breaker suspends the server.
struct reconnect_settings {
  /// The pauses before each attempt after the first, which is made at once.
  std::vector<milliseconds> ladder{milliseconds{500}, milliseconds{1000}, milliseconds{2000},
                                   milliseconds{4000}};
  /// After the ladder, a remote server that was connected is tried again after `retry_base`, and
  /// after pauses that double up to `retry_max`. A base of zero switches that off.
  milliseconds retry_base{15'000};
  milliseconds retry_max{300'000};
  /// More reconnects than this within `burst_window` suspend the server.
  std::size_t burst_limit = 5;
  milliseconds burst_window{30'000};
  /// In a gateway or daemon, a failed or suspended server is tried once when a client attaches, and
  /// after each `trial_interval` (zero for never) while one is, but not twice within `trial_gap`.
  milliseconds trial_interval{300'000};
  milliseconds trial_gap{30'000};

  bool operator==(const reconnect_settings&) const = default;
};

/// Bounds on sizes and counts. Going past one fails with `errc::limit` and a message that names it.
struct limits {
  /// For one JSON-RPC message.
  std::size_t message_bytes = std::size_t{64} << 20;
  std::size_t nesting_depth = 256;
  /// For each of a server's lists.
  std::size_t list_items = 10'000;
  std::size_t list_pages = 1'000;
  /// For each server.
  std::size_t pending_calls = 4'096;
  std::size_t queued_bytes = std::size_t{256} << 20;
  /// For messages in transit in the whole runtime. Read once, when the host is created.
  std::size_t memory_bytes = std::size_t{1} << 30;
  /// For the head of one HTTP message.
  std::size_t header_bytes = std::size_t{64} << 10;
  /// What one `!command` may print.
  std::size_t command_output_bytes = std::size_t{1} << 20;
  /// The copies of servers that are kept for a client to come back. The longest idle stops first.
  std::size_t idle_copies = 16;
  /// The chat engines that are kept between turns, and those that run a turn at one time.
  std::size_t idle_engines = 4;
  std::size_t running_engines = 16;

  bool operator==(const limits&) const = default;
};

/// What the members of one of the identity provider's groups may do. See `access_token`.
struct oidc_group {
  std::vector<std::string> allow;
  bool chat = false;
  bool admin = false;
  bool metrics = false;
  /// For each member. Default: `gateway_settings::calls_per_second`.
  std::optional<std::size_t> calls_per_second;

  bool operator==(const oidc_group&) const = default;
};

/// Makes a gateway an OAuth resource server, which admits the JWTs of one identity provider.
struct oidc_settings {
  /// What a token's `iss` must be, and what its `aud` must have.
  std::string issuer;
  std::string audience;
  /// A person has the rights of all their groups together, and without a group none.
  std::map<std::string, oidc_group> groups;
  /// The claims with a person's groups, their unchanging id, and their name for the audit. A dot
  /// leads into a nested object.
  std::string groups_claim = "groups";
  std::string subject_claim = "sub";
  std::string name_claim = "email";
  /// What clients are told to ask the identity provider for.
  std::vector<std::string> scopes;
  /// The gateway's own client at the identity provider, with which it learns who has opened a login
  /// link. Default: it registers one.
  std::string client_id;
  std::string client_secret_file;
  /// Certificates in PEM that are trusted for the identity provider, besides the system's.
  std::string ca_file;

  bool operator==(const oidc_settings&) const = default;
};

/// How a `gateway` treats its clients. A timeout or rate of zero means no limit.
struct gateway_settings {
  /// Over HTTP. At the limit, the token with the most sessions loses its longest idle one.
  std::size_t max_sessions = 4'096;
  /// At the limit, the connection that has been idle longest is closed.
  std::size_t max_connections = 4'096;
  /// Over HTTP, for each token: tool calls, resource reads, prompts and completions.
  std::size_t calls_per_second = 0;
  /// How long an HTTP session lasts with no request or stream open.
  milliseconds session_timeout{1'800'000};
  /// How long an HTTP client may take to send a request, or leave a response unread.
  milliseconds request_timeout{30'000};
  /// How long running calls get once the gateway drains, or their client's input has ended.
  milliseconds drain_timeout{10'000};
  /// How long a list waits for servers that are starting and have no cached tools.
  milliseconds list_wait{5'000};
  /// Hides a tool that a call adds from the legacy sessions that have not called its server since.
  bool hide_new_tools = false;
  /// Names besides this machine's own that a `Host` header may have, without a port.
  std::vector<std::string> allowed_hosts;
  /// The web pages that may use the gateway, such as `https://app.example.com`.
  std::vector<std::string> allowed_origins;
  /// Whose tool lists are repaired for a model provider. Maps a pattern over the name that a client
  /// gives itself, with `*` and `?`, to `anthropic`, `openai`, `gemini` or `all`.
  string_map repair_schemas;
  std::optional<oidc_settings> oidc;
  /// With `oidc`: the origin at which people reach the gateway. Default: that of the audience.
  std::string public_url;
  /// The addresses or ranges, such as `10.0.0.0/8`, whose `X-Forwarded-For` is believed.
  std::vector<std::string> trusted_proxies;
  /// Where a span of each call goes over OTLP/HTTP, such as `http://localhost:4318/v1/traces`.
  /// Empty for no tracing. The process's `OTEL_` variables give the headers, sampler and the like.
  std::string traces_endpoint;

  bool operator==(const gateway_settings&) const = default;
};

/// How one chat engine is run. A timeout of zero means no limit.
struct engine_settings {
  /// Default: the engine's name.
  std::string command;
  /// Added to Troupe's own.
  std::vector<std::string> args;
  /// Added to the environment, by the rules of a server's `env` in Troupe's files.
  string_map env;
  /// For chats that name none.
  std::string model;
  /// Whether the engine obeys its own settings in the project, which can run commands.
  bool project_settings = false;
  milliseconds startup_timeout{120'000};
  /// How long a cancelled turn may go on before the engine is stopped.
  milliseconds cancel_timeout{10'000};
  /// How long the engine is kept after a turn.
  milliseconds idle_timeout{300'000};
  /// About how long an engine may give no sign of life before it counts as frozen.
  milliseconds silence_timeout{100'000};
  /// `acp` makes `command` an agent that speaks the Agent Client Protocol.
  std::string protocol;

  bool operator==(const engine_settings&) const = default;
};

/// One login of an engine, with a folder of its own.
struct account_settings {
  /// Empty if it is for any engine.
  std::string engine;
  /// Added after the engine's.
  string_map env;

  bool operator==(const account_settings&) const = default;
};

/// How chats record the project's files.
struct checkpoint_settings {
  bool enabled = true;
  /// The oldest checkpoints are pruned once those of all projects take more than this.
  std::size_t max_bytes = std::size_t{2} << 30;
  /// A larger file is skipped.
  std::size_t max_file_bytes = std::size_t{64} << 20;

  bool operator==(const checkpoint_settings&) const = default;
};

/// How the members of a cluster treat each other.
struct cluster_settings {
  /// How long a server with several candidates runs without word from the coordinator.
  milliseconds lease{3'000};
  /// How long another member may be silent. Read once, when the host is created.
  milliseconds peer_timeout{4'000};
  /// How long running calls get once their node is drained. Zero means no limit.
  milliseconds drain_timeout{60'000};

  bool operator==(const cluster_settings&) const = default;
};

/// What applies to every server. A timeout of zero means no limit.
struct settings {
  /// How long `host::wait_started` waits for slow servers.
  milliseconds startup_window{250};
  /// For the handshake and the first tool list. Unset means 30 s, after which a first launch that
  /// is still alive is kept for `first_launch_timeout` in all.
  std::optional<milliseconds> startup_timeout;
  milliseconds first_launch_timeout{300'000};
  /// How long a server may leave `server/discover` unanswered before it is sent `initialize`.
  milliseconds probe_timeout{2'000};
  /// How long name resolution, connecting and the TLS handshake may take together.
  milliseconds connect_timeout{10'000};
  /// How long a call may go without progress, and how long it may take in any case.
  milliseconds tool_timeout{60'000};
  milliseconds max_tool_timeout{1'800'000};
  /// Takes the place of `tool_timeout` for a gateway's clients, which have timeouts of their own.
  milliseconds relayed_tool_timeout{0};
  /// How long a result waits for a tool list change that was announced before it.
  milliseconds refresh_wait{2'000};
  /// How long a stopping server gets after end of input, and again after SIGTERM.
  milliseconds shutdown_grace{1'000};
  /// How long configuration files must be quiet before a change is applied.
  milliseconds watch_debounce{200};
  /// How long a `!command` may run.
  milliseconds command_timeout{10'000};
  /// How long a cached tool list is offered.
  milliseconds tool_cache_lifetime = std::chrono::days{30};
  /// How long the daemon keeps a server after its last client has left.
  milliseconds linger{600'000};
  /// Whether the entries of the project's files count.
  bool project_config = true;
  /// Whether to subscribe to the resources that servers list.
  bool resource_notifications = false;
  /// Leaves out servers whose function the embedding program has built in: `browser`, `exa`.
  std::vector<std::string> filters;
  /// The hosts whose servers `load_config` adds, such as `cursor`, or `all`.
  std::vector<std::string> imports;
  reconnect_settings reconnect;
  troupe::limits limits;
  gateway_settings gateway;
  /// By name.
  std::map<std::string, engine_settings> engines;
  std::map<std::string, account_settings> accounts;
  /// For a coordinator: each node's name and `HOST:PORT`.
  string_map nodes;
  cluster_settings cluster;
  /// After a call has timed out or been cancelled, a server that sends nothing for this long
  /// despite pings is replaced.
  milliseconds unresponsive{30'000};
  /// For entries without `roots`. Default: those of a gateway's client on stdio, or else the
  /// project, unless the entry's arguments name a folder.
  std::optional<std::vector<std::string>> roots;
  checkpoint_settings checkpoints;
  /// For chats that name no account.
  std::string default_account = "default";

  bool operator==(const settings&) const = default;
};

}  // namespace troupe
