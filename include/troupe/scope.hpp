#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <troupe/pending.hpp>
#include <troupe/resource.hpp>
#include <troupe/responder.hpp>
#include <troupe/settings.hpp>
#include <troupe/tool.hpp>

namespace troupe {

// g++ 12 copies a default argument inside `co_await` bytewise, which an empty `std::string` does
// not survive. So this struct must not have one as a member.
/// For one call, read or prompt.
struct call_options {
  /// Bounds the whole call, waiting for a connection included. Zero adds no bound. The configured
  /// timeouts apply in any case.
  milliseconds timeout{0};
  /// Reports coalesce while one is being handled. None comes after the outcome.
  std::function<void(const progress&)> on_progress;
  /// The host's own id for the call, such as the model's `tool_use` id, of up to 256 bytes. It
  /// reaches approvals, questions, progress, handlers and a gateway's audit. The server gets it in
  /// `_meta`, as `troupe/callId`.
  std::optional<std::string> id;
  /// An object of more members for the request's `_meta`. Troupe sets `progressToken` and the keys
  /// under `io.modelcontextprotocol/` itself, so these fail the call with `usage`.
  json_text meta;
  /// A stop request acts like `pending::cancel`. If it has been made already, nothing is sent.
  std::stop_token stop;
};

/// A call that waits for the host's permission.
struct approval_request {
  /// The name of the scope that calls, which may be a descendant of the one that has the hook.
  std::string scope;
  troupe::tool tool;
  json_text arguments;
  /// As in `call_options`.
  std::string call_id;
  /// Call it before agreeing, to have the tool run with these arguments instead. The hooks that
  /// have agreed already are then asked about them too, and the call is refused if one of those
  /// changes them again. So is one with anything but an object.
  std::function<void(const json& arguments)> change_arguments;
};

/// A scope's limits. They add to its parent's limits and approval hooks, and never loosen them.
struct scope_options {
  /// Patterns over catalog names, in which `*` matches anything and `?` one character. One that
  /// begins with neither `mcp__` nor `*` gets `mcp__` put in front. A shortened name also matches
  /// by its full form. A tool needs a pattern in `allow`, and none in `deny`. For this scope's own
  /// `prompts` and `get_prompt`, a prompt counts as a tool of that name. For `resources` and
  /// `read`, the patterns must cover the whole server, as `files__*` does.
  std::vector<std::string> allow{"*"};
  std::vector<std::string> deny;
  /// Asked before each call, after the parent's hook has agreed. Anything but `true` fails the
  /// call with `denied`, and an `error`'s message is passed on. May run on several threads at once.
  std::function<void(const approval_request&, responder<bool>)> approve;
};

/// One agent's view of the tools. If a server adds a tool during a call, a scope sees that tool
/// only after one of its own calls to that server has ended.
///
/// Thread-safe. Copies share the scope, which stays open until `close` or its host's shutdown.
class scope {
 public:
  /// As given when it was opened; empty for one from `child`.
  const std::string& name() const;

  /// A scope that is not open has no tools, and its calls fail with `cancelled`.
  bool is_open() const;

  /// The tools on offer now, sorted bytewise by name. The same servers give the same list in
  /// whatever order they connected. A deferred server's tools are left out until selected.
  std::vector<tool> tools() const;

  /// Finds callable tools, deferred ones included, by plain words; best first. The tools that have
  /// every word of `query` in their name come first, then those that have them in the name or
  /// description, ignoring case. Tools with some of the words, or other forms of them, follow.
  /// Without a `limit`, it gives all that have every word, or if there are none the best 10 of the
  /// others. A blank query matches every tool.
  std::vector<tool> search(std::string_view query, std::optional<std::size_t> limit = {}) const;

  /// Adds deferred tools, by catalog name, to this scope's list: all, or none with `unknown_tool`.
  pending<void> select(std::vector<std::string> names) const;

  /// The servers' instructions, sorted bytewise by server.
  std::vector<server_instructions> instructions() const;

  /// Calls a tool by its catalog name. The call waits for a connection if there is none. It is
  /// sent again only if it provably never ran, or the tool is read-only or, where the entry has
  /// `retry_idempotent`, idempotent; see `error::delivery`. Arguments that are neither an object
  /// nor `null`, or that have a discarded part, fail with `usage`.
  pending<tool_result> call(std::string tool, const json& arguments,
                            call_options options = {}) const {
    return start_call_with_tree({{}, std::move(tool)}, arguments, std::move(options));
  }

  /// Calls a tool by its server, which is started if it is idle.
  pending<tool_result> call(tool_id tool, const json& arguments, call_options options = {}) const {
    return start_call_with_tree(std::move(tool), arguments, std::move(options));
  }

  /// The same two, with arguments that are passed on as written. Templates, so that a braced list
  /// always means a tree.
  template <std::same_as<json_text> Text>
  pending<tool_result> call(const std::string& tool, const Text& arguments,
                            const call_options& options = {}) const {
    return start_call({{}, tool}, arguments, options);
  }
  template <std::same_as<json_text> Text>
  pending<tool_result> call(const tool_id& tool, const Text& arguments,
                            const call_options& options = {}) const {
    return start_call(tool, arguments, options);
  }

  /// Like those of `host`, but within this scope's patterns: the lists leave out the rest, and a
  /// request for it fails with `denied`.
  pending<resource_list> resources(std::string server) const;
  pending<resource_list> resources() const { return resources({}); }
  pending<std::vector<prompt>> prompts(std::string server) const;
  pending<std::vector<prompt>> prompts() const { return prompts({}); }
  pending<json_text> read(std::string server, std::string_view uri,
                          call_options options = {}) const;
  pending<json_text> get_prompt(std::string server, std::string_view name,
                                const string_map& arguments = {}, call_options options = {}) const;

  /// Cancels the calls, reads and prompts that were begun on this scope so far. The scope stays
  /// open. The calls of its children and of a gateway's clients go on.
  void cancel_calls() const;

  /// Opens a scope without a name, which starts with what this one sees. It is closed, and its
  /// calls are cancelled, when the last copy of the handle is destroyed.
  [[nodiscard]] scope child(scope_options options = {}) const;

  /// Opens a named scope that starts with what this one sees. Names are shared by the whole host.
  /// If this scope's child of that name is open, returns it with its own view: patterns in
  /// `options` then narrow it and its descendants, and a hook is asked after those it has. The main
  /// scope can reopen any scope. Any other gets a closed scope if the name is taken outside its
  /// descendants.
  scope open_child(std::string name, scope_options options = {}) const;

  /// Cancels the scope's calls and frees it. Its children stay open, and so does the main scope.
  /// May be repeated.
  void close() const;

  /// The same for this scope and all that descend from it.
  void close_tree() const;

  class impl;

 private:
  explicit scope(std::shared_ptr<impl> state) : impl_(std::move(state)) {}

  pending<tool_result> start_call(tool_id tool, json_text arguments, call_options options) const;
  pending<tool_result> start_call_with_tree(tool_id tool, const json& arguments,
                                            call_options options) const;

  std::shared_ptr<impl> impl_;
};

}  // namespace troupe
