#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/result.hpp>

#include "protocol/client/gateway_call_context.hpp"
#include "protocol/http/fields.hpp"
#include "protocol/time.hpp"
#include "protocol/wire/rpc.hpp"

namespace troupe::protocol {

enum class roots_source : std::uint8_t {
  project,  ///< The project is the one root, unless the server's arguments name a folder.
  listed,   ///< The roots of a gateway's client.
  fixed,    ///< The configuration's, which no client can replace.
  asked,    ///< `roots/list` is a question like any other.
  none,
};

/// An array of roots. Each place is an absolute path or a `file:` URI.
json_text roots_of(const std::vector<std::string>& places);

/// The capabilities of a gateway's client, for a copy of a server that runs for such clients.
struct relayed_capabilities {
  /// An object, or empty for a copy that any client may use.
  json_text declared;
  /// Whether they replace Troupe's own. Otherwise only their `extensions` count.
  bool replaces_own = false;

  bool operator==(const relayed_capabilities&) const = default;
  std::string key() const { return (replaces_own ? "=" : "") + std::string{declared.text()}; }
};

/// What the client says about itself.
struct client_profile {
  std::string name;
  std::string version;
  /// A JSON array. If it is empty text and `roots` is not `asked`, no roots are declared.
  json_text root_list;
  bool elicitation = false;
  bool sampling = false;
  bool auth_challenges = false;
  roots_source roots = roots_source::project;
  relayed_capabilities relayed;
};

/// What a handshake found out.
struct server_identity {
  std::string revision;
  json_text capabilities;
  std::string instructions;
  /// Its `serverInfo`; may be empty.
  json_text info;
};

/// A request's `result`, or why there is none.
using reply = result<json_text>;

/// A server's JSON-RPC error object, which lies within `text`, as an error.
error error_in(const json_text& text, json_view rpc);

/// The JSON-RPC code of an error that a server sent; otherwise 0.
std::int64_t rpc_code_of(const error& failure);

/// Where an `rpc_writer`'s messages go.
class message_sink {
 public:
  virtual void send(std::string message, request_id id) = 0;
  /// For a request whose arguments HTTP repeats in headers.
  virtual void send_mirrored(std::string message, request_id id, const header_list& /*headers*/) {
    send(std::move(message), id);
  }
  virtual void withdraw(request_id id) = 0;

 protected:
  ~message_sink() = default;
};

/// Takes the place of a method in a question that is an `auth_challenge`. Its `params` are the
/// challenge as a JSON string, and any success counts as the answer.
constexpr std::string_view auth_challenge_method = "troupe/authChallenge";

/// Passes a server's questions to the host.
class question_handler {
 public:
  using answer_handler = std::function<void(const reply&, time_point now)>;

  /// Calls `done` later, unless the returned question is withdrawn first.
  virtual std::uint64_t ask(std::string method, json_text params, answer_handler done) = 0;
  /// The same for a question of the call that its caller knows as `call_id`.
  virtual std::uint64_t ask_in_call(const std::string& /*call_id*/, std::string method,
                                    json_text params, answer_handler done) {
    return ask(std::move(method), std::move(params), std::move(done));
  }
  /// The same for a server's own request, which does not say what call it is about.
  virtual std::uint64_t ask_unprompted(std::string method, json_text params, answer_handler done) {
    return ask(std::move(method), std::move(params), std::move(done));
  }
  virtual void withdraw_question(std::uint64_t question) = 0;

 protected:
  ~question_handler() = default;
};

/// The sending half of one connection: numbers requests and writes them as the era demands.
class rpc_writer {
 public:
  /// Pieces of JSON text that, joined, are the members of `params` without braces.
  using members = std::initializer_list<std::string_view>;

  rpc_writer(message_sink& out, client_profile profile) : out_(out), profile_(std::move(profile)) {}

  /// From now on requests carry the modern era's `_meta`, or do not.
  void set_modern(bool modern, bool with_logs = false);
  bool modern() const { return !meta_.empty(); }

  /// With `progress`, the request's id is also its progress token.
  request_id request(std::string_view method, members params = {}, bool progress = false,
                     const header_list& mirrored = {},
                     const gateway_call_context* gateway = nullptr, json_view callers_meta = {});
  void cancel(request_id id, std::string_view reason);
  /// Gives up on a request without telling the server.
  void withdraw(request_id id) { out_.withdraw(id); }
  void notify(std::string_view method, std::string_view params = {});
  void answer(json_view id, const reply& outcome);
  void refuse(json_view id, std::string_view method);

  /// Declares no capability in a form that this revision lacks.
  request_id initialize(std::string_view revision);
  /// Has the next `initialize` declare its capabilities as an older revision would. Returns false
  /// if that would change nothing.
  bool simplify_capabilities();

  /// Whether the host has a handler for this request.
  bool can_ask(std::string_view method) const;
  bool can_pass_on_challenges() const { return profile_.auth_challenges; }
  bool has_fixed_roots() const { return profile_.roots == roots_source::fixed; }
  /// The result of `roots/list`.
  json_text roots() const;

 private:
  /// How `elicitation` is declared: not before 2025-06-18, and with its modes from 2025-11-25 on.
  enum class elicitation_form : std::uint8_t { absent, plain, with_modes };

  std::string capabilities(bool modern) const;
  std::string mirrored_capabilities() const;
  std::string client_info() const;
  std::string modern_meta(std::string_view declared, std::string_view log_level) const;

  message_sink& out_;
  client_profile profile_;
  elicitation_form legacy_elicitation_ = elicitation_form::with_modes;
  std::string meta_;
  request_id last_id_ = 0;
};

/// The members of an object, without its braces.
std::string_view members_of(json_view object);

}  // namespace troupe::protocol
