#pragma once

// The parts of messages that need nothing from CAF.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include <troupe/events.hpp>
#include <troupe/status.hpp>

#include "config/values/context.hpp"
#include "protocol/client/list_loader.hpp"
#include "protocol/sharing/ownership.hpp"
#include "protocol/tools/server_tool_set.hpp"

namespace troupe::actors {

/// Immutable, so that passing it within a process copies nothing.
template <class T>
using shared = std::shared_ptr<const T>;

/// A workspace's number for one use of a server, which outlasts a move to another copy. Never 0.
using slot_id = std::uint64_t;

inline milliseconds startup_timeout_of(const settings& rules) {
  return rules.startup_timeout.value_or(std::chrono::seconds{30});
}

/// Whether a new connection means that the server has lost what earlier calls set up. A remote
/// server mostly keeps that outside its session, so its entry has to say otherwise.
inline bool state_ends_with_connection(const server_config& entry) {
  return entry.transport == transport_kind::stdio ||
         (entry.transport != transport_kind::in_process && entry.stateless == false);
}

/// How long a client that can return counts as being there after its last workspace has ended.
constexpr std::chrono::hours returning_client_time{8};

/// How long a server keeps such a client's state. A client that returns hours later still expects
/// it, unless the user has set `lingerMs`.
inline milliseconds state_linger_of(const settings& rules) {
  return rules.linger == settings{}.linger ? returning_client_time : rules.linger;
}

/// Equal only for the same subject in the same environment.
std::string digest_in(std::string subject, const string_map& environment);

/// The fault with which the proxies for another member's actors end when its connection does.
constexpr std::string_view link_lost = "lost the connection";

/// For messages; `node` is empty for the coordinator.
inline std::string member_called(const std::string& node) {
  return node.empty() ? "the coordinator" : "node \"" + node + '"';
}

inline std::string link_lost_to(const std::string& node) {
  return std::string{link_lost} + " to " + member_called(node);
}

/// All that it takes to run a server, anywhere.
struct server_spec {
  /// Its name is that of the first workspace to use it, and is never shown.
  server_config entry;
  std::string project_dir;
  shared<string_map> environment;
  protocol::client_profile client;
  /// Where the store keeps what is learnt about it; empty to keep nothing.
  std::string cache_key;
  /// Where its `!command`s run.
  std::string command_dir;
  configuration::launch_policy policy;
  /// On a node: the term of the lease that it runs under, or 0 if it needs none.
  std::uint64_t lease_term = 0;
  /// In a cluster: no client can get a copy of its own, so the server actor turns others away.
  bool is_only_copy = false;
  /// Whether a node runs it for a coordinator, which cannot see the node's files.
  bool is_on_node = false;
  /// Whether the host that has its entry has set `on_launch`, and `renew_entry`.
  bool needs_launch_hook = false;
  bool has_renewable_entry = false;
  /// The person whose login it runs with, and who alone uses it; 0 for the host's login.
  protocol::client_id login_owner = 0;
};

enum class client_kind : std::uint8_t {
  host,
  connection,    ///< A gateway's client on a pair of descriptors.
  relay,         ///< The same through the daemon, which it can outlive.
  commands,      ///< A project's commands, with the daemon.
  lone_command,  ///< One of those without it.
  chat,
  person,   ///< All HTTP clients of a gateway whose tokens have one name.
  anybody,  ///< All HTTP clients of a gateway without tokens.
};

/// The client whose calls a workspace carries: see `protocol/sharing/ownership.hpp`.
struct client_identity {
  client_kind kind = client_kind::host;
  protocol::client_id id = protocol::host_client;
  /// For a person who has signed in to a gateway, and for their chats: that person.
  protocol::client_id login_owner = 0;

  /// Whether it may come back for its state after its workspace has ended.
  bool can_return() const {
    return kind != client_kind::host && kind != client_kind::connection &&
           kind != client_kind::relay;
  }
  /// Whether it can outlive the supervisor, so that the store has to know of its writes.
  bool outlives_runtime() const {
    return kind != client_kind::host && kind != client_kind::connection &&
           kind != client_kind::lone_command;
  }
  bool is_command() const {
    return kind == client_kind::commands || kind == client_kind::lone_command;
  }
};

/// Equal names give the same client in any process.
client_identity client_named(client_kind kind, std::string_view name);

/// A person who has signed in has a name that no token can have.
std::string signed_in_name(std::string_view issuer, std::string_view subject);
/// That person's id if `name` is such a name, and otherwise 0.
protocol::client_id login_owner_named(std::string_view name);

/// What makes a workspace one of the daemon's clients, which share servers.
struct tenant_info {
  std::uint64_t client = 0;
  client_identity identity;
  /// The roots of a relay's client, as a JSON array; empty until it has named them. Other tenants
  /// have each entry's default roots.
  json_text roots;
  /// From `attach --share`. Takes the place of each entry's own.
  std::optional<share_mode> share;

  bool is_command() const { return identity.is_command(); }
};

/// One running server, as the supervisor sees it.
struct server_copy {
  std::uint64_t id = 0;
  shared<server_spec> spec;
  /// The project and name under which each of its users, past or present, knew it.
  std::set<std::pair<std::string, std::string>> known_as;
  std::vector<std::uint64_t> clients;
  /// Empty while undecided.
  json_text roots;
  /// Without a name.
  server_info info;
  /// Set if one client has it to itself.
  std::optional<client_identity> owner;
  std::string credentials_digest;
  /// The clients that have called it and are still bound to it.
  std::set<protocol::client_id> callers;
  /// See `server_facts`.
  int process = 0;
  milliseconds connected_at{0};
};

/// What a server actor reports about its server.
struct server_facts {
  server_status status = server_status::idle;
  std::optional<error> failure;
  /// Whether a start-up timeout has passed since it was last connected or at rest.
  bool timed_out = false;
  std::string revision;
  json_text capabilities;
  shared<protocol::tool_offer> offer;
  /// By `list_kind`; null if never loaded, and for tools.
  std::array<shared<protocol::list_items>, protocol::all_lists.size()> lists;
  shared<std::vector<std::string>> subscriptions;
  /// How many actors have run it before this one.
  std::uint32_t restarts = 0;
  /// Set by a coordinator, while it runs on a node.
  std::string node;
  /// The lists, other than the tools, that have been loaded or were cached.
  std::set<list_kind> known_lists;
  /// Whether it speaks 2026-07-28, now or when it last ran.
  bool is_modern = false;
  /// Of its last launch: see `protocol::launch`, and `client_profile::root_list`.
  std::string credentials_digest;
  json_text roots;
  /// The client whose state the running process holds, if no other may use it.
  std::optional<protocol::client_id> owner;
  /// See `state_loss_tracker::writers`.
  std::set<protocol::client_id> writers;
  /// See `server_info`.
  bool may_be_installing = false;
  /// While it is connected: its local process, if it has one, and the time since 1970 when it came.
  int process = 0;
  milliseconds connected_at{0};
};

struct tools_changed {};

struct prompts_changed {
  std::string server;
  shared<protocol::list_items> prompts;
};

struct reloaded {
  result<void> outcome;
};

/// Goes to the subscribers of that one resource, whose topic is `resource_update`.
struct subscription_failure {
  std::string server;
  std::string uri;
  error failure;
  /// 0 for all of them.
  std::uint64_t subscriber = 0;
};

/// A subscriber follows one of these alternatives, its topic.
using event = std::variant<server_info, tools_changed, list_change, prompts_changed, notification,
                           resource_update, log_record, reloaded, subscription_failure>;

template <class Event>
std::uint8_t topic_of() {
  return static_cast<std::uint8_t>(event{Event{}}.index());
}

/// One list of one server.
struct server_list {
  std::string server;
  list_kind kind = list_kind::tools;
  shared<protocol::list_items> items;
  /// Why `items` is missing or old. Only a gateway gets this.
  std::optional<error> failure;
};

}  // namespace troupe::actors
