#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include <troupe/result.hpp>
#include <troupe/settings.hpp>
#include <troupe/tool.hpp>

#include "protocol/json/writer.hpp"
#include "protocol/serving/subscriptions.hpp"
#include "protocol/time.hpp"
#include "protocol/wire/frame.hpp"

namespace troupe::protocol {

/// A request that the application answers. One call can span several requests of a modern client.
using call_id = std::uint64_t;
/// Something that a call asked the client.
using question_id = request_id;

/// A list, `tools/call`, `prompts/get`, `resources/read` or `completion/complete`.
struct call_started {
  call_id call;
  std::string_view method;
  /// Always an object.
  json_text params;
  client_declaration client;
};

/// The call is over and needs no answer.
struct call_cancelled {
  call_id call;
};

/// Comes exactly once for each question, at the latest when its call ends.
struct question_settled {
  question_id question;
  result<json_text> answer;
};

using session_event = std::variant<call_started, call_cancelled, question_settled>;

struct session_output {
  /// For the client, in order.
  std::vector<outgoing_message> messages;
  std::vector<session_event> events;
};

struct session_setup {
  std::string name, version, instructions;
  /// Gives text that nobody can guess, and never the same twice.
  std::function<std::string()> mint_secret;
  troupe::limits limits;
  /// Bounds on calls that wait for a modern client to come back with input, which it need not do.
  /// Past either, the oldest is cancelled.
  std::size_t max_parked = 128;
  milliseconds max_parked_time{1'800'000};
  /// If not empty, a retry whose `requestState` begins with this is the application's to resume,
  /// and starts a call like any other request.
  std::string_view server_state_prefix;
};

/// Something to ask the client: `elicitation/create`, `sampling/createMessage` or `roots/list`.
struct client_question {
  std::string_view method;
  json_view params;
  /// Its name in `inputRequests`. Default: a new one.
  std::string key;
};

/// The server's side of MCP towards one client, in either era or both at once. Methods change the
/// state and add to what `take` returns. Those that name a call that is over do nothing.
class server_session {
 public:
  explicit server_session(session_setup setup);

  /// Tells the time, which is to be done before anything else that happens.
  void advance(time_point now);
  /// When a parked call runs out.
  time_point deadline() const;

  /// Whether a call's request is waiting for its answer.
  bool busy() const { return !requested_.empty(); }

  void set_instructions(std::string text) { setup_.instructions = std::move(text); }

  void receive(const frame& input);

  /// Nothing more will come from the client, but it may still read.
  void end_input();

  /// Cancels every call, tells the client so, and ends the subscriptions.
  void close();

  /// Ends a call with an object that is a result of its method in any revision, or with an error.
  void complete(call_id call, std::string result) {
    complete(call, unchecked_json(std::move(result)));
  }
  void complete(call_id call, json_text result);
  void fail(call_id call, rpc_error reason);

  void report(call_id call, const progress& state);

  /// `level` is a position in `log_levels`, and `data` and `logger` are JSON text.
  void log(call_id call, std::size_t level, std::string_view data, std::string_view logger = {});
  /// The same outside any call, which only a legacy client can be told.
  void log_outside_call(std::size_t level, std::string_view data, std::string_view logger = {});

  /// Asks `elicitation/create`, `sampling/createMessage` or `roots/list`. If the client lacks the
  /// capability, the question fails with `denied`, and for a modern client `error::rpc` is the
  /// error that would tell it so.
  question_id ask(call_id call, std::string_view method, json_view params) {
    return ask(call, {{method, params}}).front();
  }
  /// The same for several, which a modern client gets in one round.
  std::vector<question_id> ask(call_id call, const std::vector<client_question>& questions);

  /// Settles a question whose answer is no longer wanted.
  void withdraw(call_id call, question_id question);

  /// See `client_subscriptions::take_uris`.
  auto take_subscribed_uris() { return subscriptions_.take_uris(); }

  void list_changed(served_list list) { subscriptions_.list_changed(list, out_.messages); }
  void resource_updated(const std::string& uri) {
    subscriptions_.resource_updated(uri, out_.messages);
  }

  session_output take() { return std::exchange(out_, {}); }

 private:
  /// A request that is yet to be answered.
  struct open_request {
    /// JSON text.
    std::string id, progress_token;
    /// Of a legacy request, only the revision; the session has the rest.
    client_declaration declaration;
    std::optional<double> progress_done;

    std::string key() const { return id_key(json_view{id}); }
  };

  using outcome = std::variant<json_text, rpc_error>;

  /// A question's key and entry in `inputRequests`. Empty for a legacy client.
  struct input_entry {
    std::string key, text;
  };

  struct open_call {
    std::string_view method;
    json_text params;
    /// While the call is parked, the request that was answered with `input_required`.
    open_request request;
    std::map<question_id, input_entry> questions;
    /// The keys that have been asked under, since an answer sent in advance counts only once.
    std::set<std::string> asked_keys;
    /// Set while the call is parked.
    std::string request_state;
    time_point parked_at;
    /// What a call ended with while it was parked.
    std::optional<outcome> held;
  };

  // server_session.cpp: reading messages, and the requests that need no application.
  void receive_lost(const frame& input);
  void receive_request(const json_text& message, const rpc_message& parts);
  std::optional<rpc_error> dispatch(open_request& request, json_view method,
                                    const json_text& params);
  std::optional<rpc_error> initialize(open_request& request, json_view params);
  std::optional<rpc_error> configure(json_view method, json_view params);
  json_text describe_server(object_writer& head) const;
  void respond(const open_request& request, std::string_view method, const outcome& ending);

  // server_session_calls.cpp: calls and their questions.
  std::optional<rpc_error> start(open_request& request, std::string_view method, json_text params);
  std::optional<rpc_error> resume(open_request& request, std::string_view method, json_view params);
  std::optional<error> add_question(call_id id, question_id question, const client_question& asked);
  void park(call_id id, open_call& call);
  void finish(call_id id, outcome ending);
  void cancel(call_id id);
  void forget(call_id id);
  void settle(question_id question, result<json_text> answer);
  void drop_questions(open_call& call, std::string_view why);
  void drop_question(const open_call& call, question_id question, std::string_view why);
  open_call* waiting_request(call_id id);
  const client_declaration& declaration_of(const open_call& call) const;

  session_setup setup_;
  std::string server_info_;
  time_point now_;
  bool input_ended_ = false;
  client_declaration legacy_;
  client_subscriptions subscriptions_;

  std::map<call_id, open_call> calls_;
  std::size_t call_bytes_ = 0;
  /// Each call is in one of these: by `id_key` of its request's id, or oldest first.
  std::unordered_map<std::string, call_id> requested_;
  std::vector<call_id> parked_;
  /// The questions that were sent to a legacy client as requests.
  std::unordered_map<question_id, call_id> sent_questions_;
  call_id last_call_ = 0;
  question_id last_question_ = 0;

  session_output out_;
};

}  // namespace troupe::protocol
