#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "protocol/serving/envelope.hpp"
#include "protocol/serving/incoming_message.hpp"
#include "protocol/time.hpp"

namespace troupe::protocol {

/// Identifies something that a call has asked the client.
using question_id = request_id;

/// A client's JSON-RPC request that has not been answered yet.
struct open_request {
  /// Both are JSON text.
  std::string id, progress_token;
  /// The `id_key` of `id`.
  std::string key;
  /// A legacy request has only the revision here. Its session has the rest.
  client_declaration declaration;
  /// The last progress that was reported, because MCP demands that it rises.
  std::optional<double> progress_done;
};

/// The result of a `*/list` method, with definitions that many responses may share.
struct encoded_list {
  /// The result with an empty array, as its first member, in place of the definitions.
  json_text rest;
  /// From `conforming_definitions`, for the era of the call.
  json_text items;
};

/// The one record of a request that the application answers: a list, `tools/call`, `prompts/get`,
/// `resources/read` or `completion/complete`. The application derives from it to keep its own state
/// in the same record. A call that asks a modern client for input spans several requests.
class incoming_request_record {
 public:
  /// These three never change. `params` is always an object, and `fields` point into it.
  std::string_view method;
  json_text params;
  request_params fields;
  /// Holds `method` if that is not one of MCP's core: see `session_setup::is_transparent`.
  std::string own_method;

  bool modern() const { return request_.declaration.modern(); }
  /// Whether the call has been answered or cancelled.
  bool has_ended() const { return stage_ == stage::closed || held_outcome_; }

 private:
  friend class server_session;

  enum class stage : std::uint8_t {
    requested,  ///< A request waits for the answer.
    parked,     ///< Its request was answered with `input_required`, and no retry has come yet.
    closed,
  };

  using outcome = std::variant<json_text, rpc_error, encoded_list>;

  /// A question's key and entry in `inputRequests`. Both are empty for a legacy client.
  struct input_entry {
    std::string key, text;
  };

  stage stage_ = stage::requested;
  open_request request_;
  std::map<question_id, input_entry> questions_;
  /// An answer that was sent in advance counts only for the first question with its key.
  std::set<std::string> asked_keys_;
  /// The `requestState` that resumes a parked call.
  std::string resume_state_;
  time_point parked_at_;
  /// The answer to a call that ended while it was parked, for the retry.
  std::unique_ptr<outcome> held_outcome_;
};

using incoming_call_ptr = std::shared_ptr<incoming_request_record>;

/// For `session_setup::make_call`.
template <class Call>
incoming_call_ptr make_call_record() {
  return std::make_shared<Call>();
}

}  // namespace troupe::protocol
