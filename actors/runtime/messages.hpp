#pragma once

// Every message is a plain value that can cross to another process: see `message_types.hpp`.

#include <map>
#include <optional>
#include <set>

#include <troupe/host.hpp>

#include "actors/runtime/interfaces.hpp"
#include "protocol/client/call_table.hpp"
#include "protocol/client/handshake.hpp"
#include "protocol/client/relay_terms.hpp"
#include "protocol/tools/catalog.hpp"
#include "transports/connection.hpp"
#include "transports/store/store.hpp"

namespace troupe::actors {

/// Answer what is pending, and quit.
struct stop {};
struct shut_down {};

// -- a call ---------------------------------------------------------------------------------------

struct call {
  /// The sender's number for the call, for `cancel_call` and `call_progress`.
  std::uint64_t ticket = 0;
  /// Empty if `request.tool` is a catalog name.
  std::string server;
  protocol::call_request request;
  milliseconds timeout{0};
  /// The snapshot that the caller has seen.
  std::uint64_t revision = 0;
  /// Null unless a gateway makes the call for a client.
  shared<protocol::relay_terms> relay;
};
struct cancel_call {
  std::uint64_t ticket = 0;
};
struct forward_call {
  std::uint64_t ticket = 0;
  protocol::call_request request;
  shared<protocol::relay_terms> relay;
};
struct recall_call {
  std::uint64_t ticket = 0;
  error reason;
};
/// Finish the calls in hand and quit. Later calls are left for the scopes to send to a successor.
struct wind_down {};

struct call_progress {
  std::uint64_t ticket = 0;
  progress report;
};
/// These two go only to the gateway of a relayed call.
struct call_log {
  /// 0 outside a call.
  std::uint64_t ticket = 0;
  std::uint64_t client = 0;
  json_text params;
};
struct call_question {
  std::uint64_t ticket = 0;
  std::uint64_t id = 0;
  server_actor asker;
  /// Empty if the question is withdrawn.
  std::string method;
  json_text params;
};
/// The resources that the sender wants to hear of from now on, for as long as it lives.
struct follow_uris {
  std::vector<std::string> uris;
};
struct call_ended {
  std::uint64_t ticket = 0;
  protocol::reply outcome;
  /// The tool list that the caller must see with the outcome, and what it may see of it.
  std::uint64_t generation = 0;
  std::uint64_t grant = 0;
};

// -- a connection ---------------------------------------------------------------------------------

struct introduce {
  scheduler_actor scheduler;
};
struct memory_recalled {
  transports::server_memory memory;
};
struct connection_wanted {
  protocol::demand kind = protocol::demand::connection;
  std::uint64_t ticket = 0;
};
struct permit {
  std::uint64_t attempt = 0;
  std::optional<std::string> refusal;
};
struct attempt_ended {
  std::uint64_t attempt = 0;
  protocol::attempt_end end = protocol::attempt_end::failed;
  error cause;
  bool remote = false;
};
struct frames_arrived {
  std::uint64_t attempt = 0;
  std::vector<protocol::frame> frames;
  std::uint64_t cost = 0;
};
struct connection_ended {
  std::uint64_t attempt = 0;
  transports::connection_end end;
};
/// Travels with a server's events, and returns their bytes to the connection's credit.
struct receipt {
  server_actor server;
  std::uint64_t attempt = 0;
  std::uint64_t cost = 0;
  /// If set, it goes back through the supervisor, which returns it if a workspace ends with it.
  supervisor_actor lender;
  std::uint64_t loan = 0;
};

// -- credentials ----------------------------------------------------------------------------------

struct resolve_launch {
  resolution_sink asker;
  std::uint64_t ticket = 0;
  shared<server_spec> spec;
  shared<settings> rules;
  /// Runs the entry's commands again instead of using what they printed before.
  bool afresh = false;
  /// Asks for credentials other than these, or for the reason why there are none.
  std::optional<protocol::challenge> refused;
  /// Is told of a login or a logout for this server, for as long as it lives.
  credentials_watcher watcher;
  bool with_token = true;
};
struct credentials_changed {};
struct credentials_wanted {
  std::uint64_t attempt = 0;
  transports::credentials_need need;
};
/// A challenge in a tool's result, so that the next login asks for what it names.
struct challenge_seen {
  shared<server_spec> spec;
  std::string www_authenticate;
};
struct commands_found {
  resolve_launch request;
  std::vector<std::string> commands;
};
struct command_ended {
  std::string key;
  std::uint64_t run = 0;
  result<std::string> output;
};
struct forget_credentials {};
struct launch_resolved {
  std::uint64_t ticket = 0;
  result<protocol::launch> launch;
};
struct entry_filled {
  resolve_launch request;
  protocol::launch launch;
  bool ran_commands = false;
  /// Unset if OAuth does not apply.
  std::optional<transports::credential_key> key;
  protocol::bearer token;
};
struct token_renewed {
  std::string renewal;
  result<protocol::bearer> token;
};

// -- logins ---------------------------------------------------------------------------------------

struct log_in {
  /// For `await_link` and `cancel_login`.
  std::uint64_t ticket = 0;
  protocol::launch server;
  milliseconds timeout{0};
};
struct await_link {
  std::uint64_t ticket = 0;
};
struct paste_redirect {
  std::string address;
};
struct cancel_login {
  std::uint64_t ticket = 0;
};
struct log_out {
  protocol::launch server;
};
struct link_ready {
  std::uint64_t login = 0;
  std::string link;
};
struct login_ended {
  std::uint64_t login = 0;
  /// As in `bearer::login`.
  result<std::string> outcome;
};
struct logins_changed {};
struct logins_read {
  std::uint64_t changes = 0;
  std::map<transports::credential_key, std::string> logins;
};

// -- between workspace and server; the supervisor fills in or translates each `slot`
// ---------------

struct acquire {
  slot_id slot = 0;
  /// Equal keys mean one running server.
  std::string key;
  shared<server_spec> spec;
  shared<settings> rules;
  /// What was last known of a server that comes from another node.
  std::optional<server_facts> inherited;
};

struct release {
  slot_id slot = 0;
};
/// Comes before any `acquire`, and again when the roots change.
struct enrol {
  tenancy terms;
};
struct enrolled {
  /// The slots whose servers have other roots, and which the supervisor has therefore released.
  std::vector<slot_id> misplaced;
};
struct attend {
  std::int64_t arrivals = 0;
};
struct survey {};
/// An errand for a server of `survey`.
struct steer {
  std::uint64_t copy = 0;
  /// Otherwise reads its log.
  bool reconnect = false;
};
struct retune {
  /// 0 once a whole configuration has been applied, which only a coordinator heeds.
  slot_id slot = 0;
  shared<settings> rules;
};
enum class errand_kind : std::uint8_t {
  start,          ///< Leave `idle`, unless lazy.
  connect,        ///< Meet `demand`.
  await_lists,    ///< Wait for `lists`, and retry those that failed.
  refresh_lists,  ///< Load `lists` again.
  read_log,
};
struct errand {
  slot_id slot = 0;
  std::uint64_t ticket = 0;
  errand_kind kind = errand_kind::start;
  protocol::demand demand = protocol::demand::connection;
  std::vector<list_kind> lists;
};
struct errands_done {
  slot_id slot = 0;
  std::vector<std::uint64_t> tickets;
  result<std::string> outcome;
};
struct server_report {
  slot_id slot = 0;
  /// Null if the breaker has kept a failed actor from being replaced.
  server_actor server;
  server_facts facts;
};
struct notices {
  slot_id slot = 0;
  std::vector<event> events;
  receipt credit;
};
struct question_asked {
  slot_id slot = 0;
  std::uint64_t id = 0;
  server_actor asker;
  std::string method;
  question content;
  /// Whether it belongs to a call that a host made itself, and not for a gateway's client.
  bool in_own_call = false;
};
struct question_withdrawn {
  slot_id slot = 0;
  /// 0 for all of the server's.
  std::uint64_t id = 0;
};
struct question_answered {
  std::uint64_t id = 0;
  protocol::reply outcome;
};

// -- a workspace ----------------------------------------------------------------------------------

struct configure {
  shared<config> configuration;
};
/// Gets every server from this supervisor from now on.
struct move_in {
  supervisor_actor supervisor;
  std::optional<tenancy> terms;
};
struct declare_roots {
  json_text roots;
};
struct reload {};
struct files_changed {};
struct discovered {
  result<shared<config>> configuration;
  /// Unset if the store was not asked, or could not say.
  std::optional<std::set<std::string, std::less<>>> trusted;
};
struct override_settings {
  std::optional<bool> project_config;
  std::optional<std::vector<std::string>> filters;
  std::optional<bool> resource_notifications;
};
struct trust_entries {
  std::vector<server_config> entries;
};
struct start_servers {};
struct await_ready {
  /// Unset to wait for the start-up window.
  std::optional<ready_options> options;
  bool awaits_callbacks = false;
};
struct read_configuration {};
struct list_servers {};
struct describe_server {
  std::string server;
};
struct connect_server {
  std::string server;
  protocol::demand demand = protocol::demand::connection;
  std::optional<server_config> entry;
};
struct stop_server {
  std::string server;
  /// Unset to leave it idle.
  std::optional<remove_options> removal;
};
struct fetch_lists {
  std::string server;
  std::vector<list_kind> lists;
  bool refresh = false;
};
struct read_log {
  std::string server;
};
struct resolve_server {
  std::string server;
  bool with_token = true;
};

// -- the catalog ----------------------------------------------------------------------------------

/// Where calls to one name go.
struct route {
  slot_id slot = 0;
  /// Null while the server is being set up, and if there is a `refusal`.
  server_actor server;
  std::optional<error> refusal;
  std::string source;
  bool deferred = false;
  shared<protocol::tool_offer> offer;
  std::string node;
  /// On a member that has joined a cluster: whether the route is the coordinator's, and whether
  /// that is out of reach, so that no newer `offer` can be waited for.
  bool borrowed = false;
  bool stale = false;

  bool operator==(const route&) const = default;
};
struct snapshot {
  std::uint64_t revision = 0;
  shared<protocol::catalog> tools;
  std::map<std::string, route, std::less<>> routes;
};
struct catalog_changes {
  /// No route removes the name.
  std::map<std::string, std::optional<route>> routes;
};
struct rebuild {};
struct watch_catalog {
  catalog_watcher watcher;
};
struct snapshot_published {
  shared<snapshot> current;
};
struct flush {
  workspace_actor asker;
  std::uint64_t ticket = 0;
  bool await_callbacks = false;
};
struct flushed {
  std::uint64_t ticket = 0;
};

// -- a scope and its host -------------------------------------------------------------------------

struct select_tools {
  std::vector<std::string> names;
  /// As in `call`.
  std::uint64_t revision = 0;
};
struct narrow_scope {
  std::optional<protocol::tool_filter> filter;
  bool needs_approval = false;
};
struct view_changed {
  std::uint64_t scope = 0;
  protocol::scope_view view;
};
struct approval_wanted {
  std::uint64_t scope = 0;
  std::uint64_t ticket = 0;
  troupe::tool tool;
  json_text arguments;
};
struct approval_withdrawn {
  std::uint64_t scope = 0;
  std::uint64_t ticket = 0;
};
struct approval_given {
  std::uint64_t ticket = 0;
  result<bool> verdict;
};

// -- events ---------------------------------------------------------------------------------------

struct publish {
  std::vector<event> events;
  receipt credit;
  /// Servers of which late subscribers need no longer hear.
  std::vector<std::string> forgotten;
};
struct subscribe {
  std::uint64_t id = 0;
  std::uint8_t topic = 0;
  host_actor subscriber;
  /// For the log.
  log_level level = log_level::debug;
};
struct unsubscribe {
  std::uint64_t id = 0;
};
struct events_arrived {
  std::uint64_t id = 0;
  std::vector<event> events;
};
struct events_handled {
  std::uint64_t id = 0;
};

}  // namespace troupe::actors

#include "actors/runtime/message_types.hpp"
