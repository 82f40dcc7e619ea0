#pragma once

// The map of the runtime: which actor takes which message. `messages/` has their fields.

#include <string>
#include <vector>

#include "actors/caf/caf.hpp"
#include "actors/runtime/values.hpp"
#include "protocol/launch.hpp"
#include "protocol/lifecycle/reconnect_backoff_plan.hpp"

namespace troupe::actors {

// clang-format off

namespace plan = protocol::plan_action;

/// Owns the running copies of servers and their crash-storm breakers. Everything that a
/// server reports passes through it, in order, to each workspace that uses the server.
using supervisor_actor = caf::typed_actor<
    takes<struct acquire>,                // a workspace uses the server with this key
    takes<struct release>,                // and no longer does
    takes<struct register_tenant>,        // a workspace is one of the daemon's clients
    takes<struct entries_reloaded>,       // a command has read its files again
    takes<struct client_count_changed>,   // it has gained or lost clients of a gateway
    takes<struct update_settings>,        // new settings for a workspace's server
    takes<struct server_command>,         // something that a workspace waits for
    takes<struct forget_writes>,          // a workspace has stopped a server on request
    takes<struct stored_writes_loaded>,   // from the store
    takes<struct loss_reported>,          // from a server that has made no report yet
    takes<plan::ask_permit>,              // a scheduler wants to launch
    takes<struct server_report>,          // from a server, for its workspaces
    takes<struct server_commands_done>,   // the same
    takes<struct server_events>,          // the same
    takes<struct question_asked>,         // the same
    takes<struct question_withdrawn>,     // the same
    takes<struct flow_credit>,            // on its way back to a server
    answers<struct list_instances, std::vector<server_copy>>,
    answers<struct control_copy, std::string>,
    answers<struct describe_copy, server_report>,
    answers<struct shut_down, void>>;

/// Decides when one server's next attempt happens, and who waits for it.
using scheduler_actor = caf::typed_actor<
    takes<struct connection_wanted>,      // by a call or a host
    takes<struct permit>,                 // the breaker's answer
    takes<struct attempt_ended>,          // from the server
    takes<update_settings>>;

/// Runs one MCP server, on one connection at a time.
using server_actor = caf::typed_actor<
    takes<struct forward_call>,           // from a scope
    takes<struct frames_arrived>,         // from the connection
    takes<struct cancel_forwarded_call>,  // a scope cancels
    takes<flow_credit>,                   // the events of some frames were delivered
    takes<struct connection_ended>,       // from the connection
    takes<struct set_scheduler>,          // its scheduler exists
    takes<struct cache_loaded>,           // from the store
    takes<plan::open>,                    // make this attempt
    takes<struct launch_resolved>,        // its credentials
    takes<struct credentials_wanted>,     // by its connection
    takes<struct credentials_changed>,    // by a login or a logout
    takes<plan::stop_retrying>,           // no more attempts
    takes<plan::release>,                 // answer these commands, after the latest report
    takes<server_command>,                // start, load lists or give the log
    takes<struct question_answered>,      // by the host, or a gateway's client
    takes<struct entry_replaced>,         // by the host, in answer to an auth challenge
    takes<struct follow_uris>,            // from a gateway or a catalog
    takes<struct loss_reported>,          // from a scope
    takes<struct state_was_lost>,         // these two from the supervisor
    takes<struct restart_requested>,
    takes<struct drain_server>,           // it is replaced, or its node is being drained
    takes<update_settings>,
    takes<struct stop>>;

/// Fills in entries and keeps their logins. Runs each `!command` and refreshes each token once for
/// all who need it.
using credentials_actor = caf::typed_actor<
    takes<struct resolve_launch>,         // from a server or a workspace
    takes<struct challenge_seen>,         // from a server
    takes<struct commands_found>,         // from a pool thread
    takes<struct command_ended>,          // from the command's process
    takes<struct forget_credentials>,     // after a reload
    takes<struct entry_filled>,           // from a pool thread, with the stored token
    takes<struct token_renewed>,          // from the OAuth pool
    answers<struct log_in, void>,         // these five from a host
    answers<struct await_link, std::string>,
    answers<struct paste_redirect, void>,
    takes<struct cancel_login>,
    answers<struct log_out, void>,
    takes<struct link_ready>,             // these two from the OAuth pool
    takes<struct login_ended>,
    takes<struct logins_changed>,         // in some process, says the file watcher
    takes<struct logins_read>,            // from the store
    takes<stop>>;

/// Whoever asked for an entry to be filled in.
using resolution_sink = caf::typed_actor<takes<launch_resolved>>;
using credentials_watcher = caf::typed_actor<takes<credentials_changed>>;

/// Knows which name means which running server. Applies changes in order, and answers `await_ready`.
using workspace_actor = caf::typed_actor<
    answers<struct configure, void>,
    answers<struct reload, void>,
    answers<struct override_settings, void>,
    answers<struct trust_entries, void>,
    answers<struct start_servers, void>,
    answers<struct await_ready, ready_report>,
    answers<struct read_configuration, shared<config>>,
    answers<struct list_servers, std::vector<server_info>>,
    answers<struct describe_server, server_details>,
    answers<struct connect_server, server_info>,
    answers<struct stop_server, void>,
    answers<struct fetch_lists, std::vector<server_list>>,
    answers<struct read_log, std::string>,
    answers<struct resolve_server, protocol::launch>,
    answers<struct set_supervisor, void>,
    answers<struct declare_roots, void>,
    answers<struct declare_capabilities, void>,
    answers<shut_down, void>,
    takes<client_count_changed>,          // from a gateway
    takes<struct access_wanted>,          // from a scope
    takes<struct act_as_command>,
    takes<struct replace_entry>,          // the host's answer to an auth challenge
    takes<struct watch_registry>,         // from a client's workspace
    takes<struct registry_changed>,       // from its host's
    takes<struct discovered>,             // a configuration and its trust, from a pool thread
    takes<struct files_changed>,          // from the file watcher
    takes<launch_resolved>,               // from the credentials actor
    takes<struct flushed>,                // the catalog and the subscribers have caught up
    takes<struct tenant_registered>,      // these six from the supervisor
    takes<server_report>,
    takes<server_commands_done>,
    takes<server_events>,
    takes<question_asked>,
    takes<question_withdrawn>,
    takes<stop>>;

/// Merges a workspace's tools into snapshots. Events pass through it, so that none overtakes the
/// snapshot that it speaks of.
using catalog_actor = caf::typed_actor<
    takes<struct catalog_changes>,        // from the workspace
    takes<struct publish>,                // for the events actor
    takes<struct flush>,                  // the same
    takes<struct rebuild>,                // from itself, so that changes coalesce
    takes<struct watch_catalog>,          // until the watcher ends
    takes<struct follow_resource>,        // these two from the host
    takes<struct unfollow_resource>,
    takes<struct followed_changed>,       // from itself, so that those coalesce
    takes<stop>>;

using catalog_watcher = caf::typed_actor<takes<struct snapshot_published>>;

/// One agent's view: routes its calls, and keeps what it may see.
using scope_actor = caf::typed_actor<
    answers<struct call, json_text>,
    takes<struct call_ended>,             // from a server
    takes<struct call_progress>,          // the same
    takes<struct call_notification>,      // the same
    takes<struct call_question>,          // the same
    takes<struct cancel_call>,            // from the caller
    takes<struct cancel_all_calls>,       // the same
    takes<snapshot_published>,            // from the catalog
    takes<struct access_granted>,         // from the workspace
    takes<struct approval_given>,         // by the host
    answers<struct select_tools, void>,
    takes<struct narrow_scope>,           // more limits
    takes<stop>>;

/// A gateway, which makes calls for its clients.
using gateway_actor = caf::typed_actor<takes<call_notification>, takes<call_question>>;

/// Delivers events to subscribers, each at its own pace.
using events_actor = caf::typed_actor<
    takes<publish>,
    takes<struct events_handled>,         // a subscriber is ready for more
    takes<struct subscribe>,
    takes<struct unsubscribe>,
    takes<flush>,                         // answered once tool-change callbacks have returned
    takes<stop>>;

/// What the runtime tells and asks its host.
using host_actor = caf::typed_actor<
    takes<snapshot_published>,
    takes<struct view_changed>,           // a scope's own part of what it sees
    takes<call_progress>,
    takes<struct events_arrived>,
    takes<question_asked>,
    takes<question_withdrawn>,
    takes<struct approval_wanted>,
    takes<struct approval_withdrawn>>;

// clang-format on

}  // namespace troupe::actors
