#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <troupe/pending.hpp>
#include <troupe/resource.hpp>
#include <troupe/scope.hpp>
#include <troupe/settings.hpp>
#include <troupe/tool.hpp>

namespace troupe {

class local_server;

/// What a handler answers. It becomes a tool's result, a resource's contents or a prompt's message
/// from the user, in the form that the client's revision of MCP knows.
class reply {
 public:
  /// Plain text.
  reply(std::string text);
  reply(const char* text) : reply(std::string{text}) {}

  /// A string is text. Any other value is written out as text, and is a tool's structured content.
  template <std::same_as<json> Tree>
  reply(const Tree& value) : reply(of_value(json_text::from(value))) {}
  reply(const json_text& value) : reply(of_value(value)) {}

  /// An image, a sound or any other bytes.
  static reply binary(std::string_view bytes, std::string mime_type);

  /// For a tool, a result with `isError`, which a model can read. Otherwise a protocol error.
  static reply failure(std::string message);

  /// What was asked for does not exist. For a resource or prompt, the error that MCP has for that;
  /// for a tool, a `failure`.
  static reply not_found(std::string message);

  /// The whole MCP result, such as `{"content": [...]}`, for whatever the others cannot say.
  static reply raw(const json& result) { return raw_text(json_text::from(result)); }
  template <std::same_as<json_text> Text>
  static reply raw(const Text& result) {
    return raw_text(result);
  }

 private:
  friend struct reply_access;
  enum class kind : std::uint8_t { text, value, binary, failure, not_found, raw };

  reply(kind what, std::string content, std::string mime_type = {});
  static reply of_value(const json_text& value);
  static reply raw_text(const json_text& result);

  kind kind_;
  std::string content_;
  std::string mime_type_;
};

/// The levels of MCP's log messages.
enum class severity : std::uint8_t {
  debug,
  info,
  notice,
  warning,
  error,
  critical,
  alert,
  emergency
};

/// One question for `request::ask`, which sends the client several at once.
struct input_request {
  /// Unique within one `ask`. A modern client sees it, and may send its answer in advance.
  std::string key;
  /// `elicitation/create`, `sampling/createMessage` or `roots/list`.
  std::string method;
  json_text params;
};

/// One tool call, resource read or prompt being answered. Thread-safe. Copies share the request,
/// which fails if the last is dropped without an answer. Once it is answered or cancelled, further
/// answers, progress and logs are ignored.
class request {
 public:
  /// The tool's or prompt's name, or the resource's URI.
  const std::string& name() const;

  /// Always an object: a tool's checked arguments, a prompt's, or a template's variables.
  json arguments() const;
  /// The same, as the client wrote them.
  const json_text& raw_arguments() const;

  /// The request's `_meta`; empty if it has none.
  json_text meta() const;
  /// The caller's `call_options::id`, or the `tool_use` id that Claude Code sends; otherwise empty.
  std::string call_id() const;
  /// The scope that calls, if the call is that of a host in this process, and not of a gateway's
  /// client or a chat. Open a sub-agent's scope as its child. This handle does not keep a scope
  /// without a name open.
  std::optional<scope> caller() const;

  /// This client's own instance of the server; see `local_server::for_each_client`.
  local_server server() const;

  /// Ends the request. The first answer counts.
  void answer(const reply& outcome) const;

  /// Sent if the client asked for progress and `done` has risen.
  void report(const progress& state) const;

  /// Sent if the client wants that level.
  void log(severity level, std::string_view message) const;

  /// Ask the client, with the parameters of MCP's `elicitation/create`, `sampling/createMessage`
  /// and `roots/list`, and give its result. They fail with `denied` if the client lacks that
  /// capability, and with `cancelled` if this request ends first. A handler may wait for them;
  /// continuations run on a handler thread.
  pending<json_text> elicit(const json& params) const;
  pending<json_text> sample(const json& params) const;
  pending<json_text> roots() const;

  /// The same for several questions, which a modern client gets in one round. Throws
  /// `std::invalid_argument` for a method other than those three.
  std::vector<pending<json_text>> ask(const std::vector<input_request>& questions) const;

  /// Whether the client gave up on this request, or left.
  bool cancelled() const;

  /// Calls `callback` on a handler thread if this request gets cancelled, or at once if it is. It
  /// is kept until the request ends, so a copy of the request within it counts as one that may
  /// answer.
  void on_cancel(std::function<void()> callback) const;

  class impl;

 private:
  explicit request(std::shared_ptr<impl> state) : impl_(std::move(state)) {}

  std::shared_ptr<impl> impl_;
};

/// A function of a `request`. It returns its `reply`, or returns nothing and calls `answer`, then
/// or later. It may block, and may run on up to 256 threads at once, of which 128 may wait for a
/// `pending`; beyond that, use `then`. An exception is a `failure`. One that outlasts the caller's
/// `tool_timeout` must `report` progress.
class handler {
 public:
  template <std::invocable<request> Function>
  handler(Function function)
      : run_([function = std::move(function)](const request& asked) {
          if constexpr (std::is_void_v<std::invoke_result_t<Function, request>>) {
            function(request{asked});
          } else {
            asked.answer(function(request{asked}));
          }
        }) {}

  /// Runs the function on this thread.
  void operator()(const request& asked) const { run_(asked); }

 private:
  std::function<void(const request&)> run_;
};

/// An argument of a prompt, or a variable of a template, that somebody is typing.
struct completion_query {
  std::string argument;
  std::string typed;
  /// An object of the other arguments that are known so far.
  json_text known;
};

/// Gives the suggestions, best first.
using completer = std::function<std::vector<std::string>(const completion_query&)>;

/// A tool of a `local_server`.
struct tool_spec {
  std::string name;
  std::string description;
  /// JSON Schemas, as text: 2020-12, or draft 7 if `$schema` says so. Arguments that do not fit
  /// never reach the handler. A `$ref` may only point into its own schema; `format` is not checked.
  std::string input_schema = R"({"type":"object"})";
  std::string output_schema;
  std::string title;
  /// MCP's annotations. A client may send a call to a read-only tool again.
  std::optional<bool> read_only;
  std::optional<bool> destructive;
  std::optional<bool> idempotent;
  std::optional<bool> open_world;
};

/// A resource of a `local_server`.
struct resource_spec {
  std::string uri;
  /// Default: the URI.
  std::string name;
  std::string description;
  std::string mime_type;
  std::string title;
};

/// The resources of a `local_server` whose URIs fit a pattern.
struct resource_template_spec {
  /// With `{name}` for text within a path segment, and `{+name}` for any text. The handler
  /// gets them percent-decoded, so either may hold a slash.
  std::string uri_template;
  /// Default: the template.
  std::string name;
  std::string description;
  std::string mime_type;
  std::string title;
  completer complete;
};

/// A prompt of a `local_server`. One that lacks a required argument never reaches the handler.
struct prompt_spec {
  std::string name;
  std::string description;
  std::vector<prompt_argument> arguments;
  std::string title;
  completer complete;
};

/// How a `local_server` introduces itself.
struct server_spec {
  std::string name;
  std::string version = "0";
  std::string instructions;
};

/// An MCP server inside this process, defined once for any number of clients of any revision.
/// Thread-safe. Copies share the definition, and clients hear of changes to it.
///
///     troupe::local_server server{{.name = "greeter"}};
///     server.add_tool({.name = "greet"}, [](troupe::request call) {
///       return "Hello, " + call.arguments().value("name", "world");
///     });
///     troupe::serve_stdio(server);
class local_server {
 public:
  /// Creates a server with no tools, resources or prompts.
  explicit local_server(server_spec spec);

  /// What the constructor was given.
  const server_spec& spec() const;

  /// Each replaces what has the same name or URI, and throws `std::invalid_argument` if the
  /// definition is wrong.
  local_server& add_tool(const tool_spec& spec, handler run);
  local_server& add_resource(const resource_spec& spec, handler read);
  local_server& add_resource_template(const resource_template_spec& spec, handler read);
  local_server& add_prompt(const prompt_spec& spec, handler get);

  /// Adds a function of a plain struct, and derives its schemas. `<troupe/typed_tool.hpp>` has the
  /// rules and the definition.
  template <class Function>
  local_server& add_tool(tool_spec spec,
                         Function function) requires(!std::is_convertible_v<Function, handler>);

  /// Each returns whether there was one. Requests that are running go on.
  bool remove_tool(const std::string& name);
  bool remove_resource(const std::string& uri);
  bool remove_resource_template(const std::string& uri_template);
  bool remove_prompt(const std::string& name);

  /// Tells the clients that subscribed to `uri`.
  void resource_updated(const std::string& uri) const;

  /// Calls `setup` with the instance of each client that comes from now on, before its first
  /// request. What is added to an instance or removed from it concerns that client alone, and its
  /// handlers are dropped when the client leaves: let them capture that client's state.
  local_server& for_each_client(std::function<void(local_server& instance)> setup);

  class impl;

 private:
  explicit local_server(std::shared_ptr<impl> state) : impl_(std::move(state)) {}

  std::shared_ptr<impl> impl_;
};

/// For `serve_stdio`.
struct serve_options {
  /// How long requests may go on after end of input, before they are cancelled. Zero means no
  /// limit.
  milliseconds drain_timeout{5'000};
  /// `message_bytes`, `nesting_depth`, `pending_calls` and `queued_bytes` apply.
  troupe::limits limits;
};

/// Serves one client on stdin and stdout until end of input, or until the client stops reading.
/// Meanwhile anything else that the process prints goes to stderr. Does not wait for a handler
/// that ignores its cancellation.
result<void> serve_stdio(const local_server& server, const serve_options& options = {});

}  // namespace troupe
