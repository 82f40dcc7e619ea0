#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <troupe/result.hpp>
#include <troupe/settings.hpp>
#include <troupe/tool.hpp>

#include "protocol/json/writer.hpp"
#include "protocol/serving/incoming_request_record.hpp"
#include "protocol/serving/subscriptions.hpp"

namespace troupe::protocol {

/// The application has to answer this call.
struct call_started {
  incoming_call_ptr call;
};

/// The call is over and needs no answer.
struct call_cancelled {
  incoming_call_ptr call;
};

/// Comes exactly once for each question, at the latest when its call ends.
struct question_settled {
  question_id question;
  result<json_text> answer;
};

using session_event = std::variant<call_started, call_cancelled, question_settled>;

/// What a `server_session` has produced, each in order.
struct session_output {
  /// For the client.
  std::vector<outgoing_message> messages;
  /// For the application.
  std::vector<session_event> events;

  bool empty() const { return messages.empty() && events.empty(); }
};

/// How a `server_session` describes its server, and its limits.
struct session_setup {
  std::string name, version, instructions;
  /// Gives text that nobody can guess, and never the same twice.
  std::function<std::string()> mint_secret;
  troupe::limits limits;
  /// A modern client need not come back for a parked call. Past either of these limits, the oldest
  /// parked call is cancelled.
  std::size_t max_parked = 128;
  milliseconds max_parked_time{1'800'000};
  /// If not empty, a retry whose `requestState` begins with this is the application's to resume,
  /// and starts a call like any other request.
  std::string_view server_state_prefix;
  /// Makes the record of each call.
  incoming_call_ptr (*make_call)() = make_call_record<incoming_request_record>;
  /// Whether the application stands in for one other server. It then gets the requests that MCP's
  /// core does not have, and a legacy client gets all logs until it sets a level.
  bool is_transparent = false;
};

/// Something to ask the client: `elicitation/create`, `sampling/createMessage` or `roots/list`.
struct client_question {
  std::string_view method;
  json_view params;
  /// Its name in `inputRequests`. Default: a new one.
  std::string key;
};

/// The server's side of MCP towards one client, in either era or both at once. It does no I/O:
/// each method changes the state and adds to the output that `take` hands over. A method that is
/// given a call does nothing if that call has ended. The caller must own a share of the call.
class server_session {
 public:
  explicit server_session(session_setup setup);

  /// Sets the time. Call it before any other method that changes the session.
  void advance(time_point now);
  /// When the oldest parked call expires.
  time_point deadline() const;

  /// Whether a call's request is waiting for its answer.
  bool busy() const { return !requested_.empty(); }
  /// Includes the parked ones.
  std::vector<incoming_call_ptr> open_calls() const;
  /// What the client has declared for this call.
  const client_declaration& declaration_of(const incoming_request_record& call) const {
    return call.modern() ? call.request_.declaration : legacy_;
  }

  void set_instructions(std::string text) { setup_.instructions = std::move(text); }
  /// Takes the `capabilities` and `serverInfo` of `identity`, where it has them, for the handshake.
  void set_identity(json_view identity);
  bool has_open_listen() const { return subscriptions_.has_listens(); }

  /// Returns the call that the message has started, or null. `call_started` announces it too.
  incoming_request_record* receive(const incoming_message& message);

  /// Nothing more will come from the client, but it may still read.
  void end_input();

  /// Cancels every call, tells the client so, and ends the subscriptions.
  void close();

  /// Ends a call with an object that is a result of its method in any revision, or with an error.
  void complete(incoming_request_record& call, json_text result) {
    finish(call, std::move(result));
  }
  void complete(incoming_request_record& call, std::string result) {
    finish(call, unchecked_json(std::move(result)));
  }
  void complete(incoming_request_record& call, encoded_list result) {
    finish(call, std::move(result));
  }
  void fail(incoming_request_record& call, rpc_error reason) { finish(call, std::move(reason)); }

  void report(incoming_request_record& call, const progress& state);

  /// `level` is a position in `log_levels`, and `data` and `logger` are JSON text.
  void log(const incoming_request_record& call, std::size_t level, std::string_view data,
           std::string_view logger = {});
  /// Logs outside any call. Only a legacy client gets such a message.
  void log_outside_call(std::size_t level, std::string_view data, std::string_view logger = {});

  /// Sends any other notification. Outside a call, only a legacy client gets it.
  void notify(const incoming_request_record* call, std::string_view method,
              std::string_view params);

  /// Asks `elicitation/create`, `sampling/createMessage` or `roots/list`. If the client lacks the
  /// capability, the question fails with `denied`, and for a modern client `error::rpc` is the
  /// error that would tell it so.
  question_id ask(incoming_request_record& call, std::string_view method, json_view params) {
    return ask(call, {{method, params}}).front();
  }
  /// Asks several questions, which a modern client gets in one round.
  std::vector<question_id> ask(incoming_request_record& call,
                               const std::vector<client_question>& questions);

  /// Settles a question whose answer is no longer wanted.
  void withdraw(incoming_request_record& call, question_id question);

  /// See `client_subscriptions::take_changes`.
  auto take_subscription_changes() { return subscriptions_.take_changes(); }

  void list_changed(served_list list) { subscriptions_.list_changed(list, out_.messages); }
  void resource_updated(const std::string& uri) {
    subscriptions_.resource_updated(uri, out_.messages);
  }

  /// Hands over the output. The session keeps the memory of `spare` for its next output.
  session_output take(session_output spare = {}) {
    spare.messages.clear();
    spare.events.clear();
    return std::exchange(out_, std::move(spare));
  }

 private:
  using outcome = incoming_request_record::outcome;
  using stage = incoming_request_record::stage;

  // server_session.cpp reads messages, and answers the requests that need no application.
  void receive_lost(const frame& input);
  void receive_cancellation(json_view id);
  incoming_request_record* receive_request(const incoming_message& message);
  std::optional<rpc_error> dispatch(open_request& request, const incoming_message& message);
  std::optional<rpc_error> initialize(open_request& request, json_view params);
  std::optional<rpc_error> configure(json_view method, json_view params);
  json_text describe_server(object_writer& head, bool modern) const;
  std::size_t least_log_level(const client_declaration& client) const;
  void respond(const open_request& request, std::string_view method, const outcome& ending);

  // server_session_calls.cpp has the calls and their questions.
  /// `method` is empty if it is not one of MCP's core.
  std::optional<rpc_error> start(open_request& request, std::string_view method,
                                 const incoming_message& message);
  std::optional<rpc_error> resume(open_request& request, const incoming_message& retry);
  std::optional<error> add_question(incoming_request_record& call, question_id question,
                                    const client_question& asked);
  void park(incoming_request_record& call);
  void finish(incoming_request_record& call, outcome ending);
  void cancel(incoming_request_record& call);
  incoming_call_ptr remove(incoming_request_record& call);
  void settle(question_id question, result<json_text> answer);
  void drop_questions(incoming_request_record& call, std::string_view why);
  void drop_question(const incoming_request_record& call, question_id question,
                     std::string_view why);

  session_setup setup_;
  std::string server_info_;
  /// Empty for the usual ones.
  std::string capabilities_;
  time_point now_;
  bool input_ended_ = false;
  client_declaration legacy_;
  client_subscriptions subscriptions_;

  /// Each open call is in one of these two: by the key of its request, or oldest first.
  std::map<std::string, incoming_call_ptr> requested_;
  std::vector<incoming_call_ptr> parked_;
  std::size_t call_bytes_ = 0;
  /// The questions that were sent to a legacy client as requests.
  std::map<question_id, incoming_request_record*> sent_questions_;
  question_id last_question_ = 0;

  session_output out_;
};

}  // namespace troupe::protocol
