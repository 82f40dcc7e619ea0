#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>
#include <troupe/events.hpp>
#include <troupe/key_value_store.hpp>
#include <troupe/responder.hpp>

namespace troupe {

/// A server's request for input from the user (elicitation) or from the model (sampling).
struct question {
  std::string server;
  /// The `params` of `elicitation/create` or `sampling/createMessage`.
  json_text params;
  /// The `call_options::id` of the call that it belongs to. Empty if that is not known: a local
  /// server before 2026-07-28 does not say, so there it is known only while one call is running.
  std::string call_id;
};

/// Answers with the MCP result of that request.
using question_handler = std::function<void(const question&, responder<json_text>)>;

/// A server has refused a call because it needs a login, or one with more OAuth scopes.
struct auth_challenge {
  std::string server;
  /// As in the `WWW-Authenticate` header.
  std::string www_authenticate;
  /// The server's entry, with variables unexpanded. Is filled in only for `renew_entry`.
  server_config entry;
};

/// How a local server is about to be started, with everything filled in. Holds secrets.
struct process_launch {
  std::string server;
  /// Is looked up on the `PATH` of `environment`, or is relative to `cwd` if it has a slash.
  std::string command;
  std::vector<std::string> args;
  /// Absolute.
  std::string cwd;
  /// The whole environment of the child.
  string_map environment;
};

/// A host's options and callbacks, besides its configuration. Everything is optional.
struct host_options {
  /// If false, servers stay idle until `host::start`, or until a call or `connect` needs one.
  bool autostart = true;
  /// Reloads when a file that the configuration came from changes.
  bool watch_config = true;

  /// How the host introduces itself to servers. Without a name, as Troupe and its version.
  std::string client_name;
  std::string client_version;

  /// The SQLite file for cached tools, trust, tokens and logs; empty for none. Default: the user's
  /// store if the configuration came from `load_config`, otherwise none.
  std::optional<std::string> store;

  /// Gets Troupe's own log from `log_level` upwards, one record at a time. Default: no log.
  std::function<void(const log_record&)> logger;
  troupe::log_level log_level = log_level::warning;

  /// Runs every callback of the host, in place of the runtime's threads: post the task to your
  /// event loop. Is called from any thread, and must neither block nor run the task itself.
  std::function<void(std::function<void()> task)> executor;

  /// Troupe declares each capability to servers only if it has a handler. A call's timeouts are
  /// paused until the handler answers.
  question_handler on_elicit;
  question_handler on_sample;

  /// Answer with success once the credentials have been renewed, as by `host::login`: the call is
  /// then sent once more. Without a handler, or after a refusal, the caller gets the server's
  /// answer.
  std::function<void(const auth_challenge&, responder<void>)> on_auth_challenge;

  /// These three run on a thread of the runtime, also with an `executor`. An exception from the
  /// first two fails the launch or the reload with `config`; one from the third is logged.
  /// Is asked for a variable before the configuration's environment.
  std::function<std::optional<std::string>(std::string_view name)> lookup_variable;
  /// What a reload calls. Default: `load_config` with the configuration's `origin`.
  std::function<result<config>()> load;
  /// Gets the API key of an entry that a filter took out.
  std::function<void(const std::string& filter, const std::string& key)> on_filtered_key;

  /// Keeps OAuth tokens and client registrations in place of `store`, which then gets none. Only
  /// one refresh of a token runs among the hosts that share this object, or that share a `store`.
  std::shared_ptr<key_value_store> token_store;
  /// Keeps the cached tools and prompts in place of `store`. A server's start waits for `get`, and
  /// goes on if that fails. Any key may be dropped at any time.
  std::shared_ptr<key_value_store> tool_cache;

  /// Sees each start of a local server, and may change it, as to wrap it in a sandbox. An error or
  /// an exception refuses the start with `denied`. Runs on a thread of the runtime, also with an
  /// `executor`, and within the start-up timeout. Does not see `!command`s or chats' engines.
  std::function<result<void>(process_launch&)> on_launch;

  /// Takes the place of `on_auth_challenge`, and is also asked when a call gets a 401. Answer with
  /// the entry to use from now on: the refused calls are sent once more, with it, while running
  /// ones finish with the old. It lasts until the entry that it replaces changes. Answer with the
  /// same entry if the credentials have been renewed in another way.
  std::function<void(const auth_challenge&, responder<server_config>)> renew_entry;

  /// When a new configuration changes only how a connected server is started or reached, that
  /// server goes on serving until the changed entry has connected, or until `host::reconnect`. Any
  /// other change applies at once, and so does every change in a cluster.
  bool connect_before_replacing = false;
};

}  // namespace troupe
