#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "protocol/http/refusal.hpp"
#include "protocol/http/response_message_splitter.hpp"
#include "transports/http/client/client.hpp"
#include "transports/io/timer.hpp"

namespace troupe::transports {

/// One of the sessions that a server of the legacy era has given to a connection.
struct legacy_session {
  std::uint64_t number = 0;
  /// Empty if the server keeps none.
  std::string id;
  /// Set if a redirect led to another origin, which then is the only one to know the id.
  std::optional<protocol::url> other_origin;
};

/// The state of one outgoing message or one event stream of a remote connection, through all the
/// HTTP requests that it takes.
struct remote_operation {
  enum class role : std::uint8_t {
    message,
    renewal,     ///< `initialize` once more, for a new session.
    check,       ///< A ping that finds out whether the server still knows the session.
    stream,      ///< The GET stream for a legacy server's own messages.
    sse_stream,  ///< The GET stream on which an HTTP+SSE server sends everything.
  };

  enum class stage : std::uint8_t {
    waiting,  ///< It waits for the session, for credentials or for its timer.
    running,
    awaiting,  ///< The server has accepted it, and its reply will come on a GET stream.
    over,      ///< The rest of the response is read, so that the socket can be used again.
  };

  remote_operation(reactor& io, std::uint64_t place, role kind)
      : number(place), purpose(kind), pause(io) {}

  bool is_message() const { return purpose != role::stream && purpose != role::sse_stream; }
  bool is_probe() const { return method == "server/discover"; }
  bool is_opening() const { return is_probe() || method == "initialize"; }
  bool is_listen() const { return method == "subscriptions/listen"; }
  bool is_call() const {
    return method == "tools/call" || method == "resources/read" || method == "prompts/get";
  }
  /// Whether no caller waits for a reply to it, so that the transport itself must time it out.
  bool is_unawaited() const {
    return purpose == role::message && (id == 0 || method == "tasks/cancel");
  }
  bool confirms_session() const { return method == "notifications/initialized"; }
  bool may_have_run() const {
    return resuming || at == stage::awaiting ||
           (at == stage::running && exchange->is_request_sent());
  }

  void forget_challenges() {
    resent_for_401 = resent_for_403 = resent_for_nonce = false;
    challenges = 0;
  }

  const std::uint64_t number;
  const role purpose;
  stage at = stage::waiting;
  timer pause;

  std::shared_ptr<const std::string> body;
  /// 0 unless it is a request.
  protocol::request_id id = 0;
  /// Empty for an answer to the server.
  std::string method;
  protocol::header_list mirrored;

  legacy_session session;
  /// Whether the message makes sense only in `session`, and not in a later session.
  bool bound = false;

  /// Whether a GET now fetches the rest of the answer.
  bool resuming = false;
  std::string last_event_id;
  std::optional<std::chrono::milliseconds> retry;
  /// Grows while streams end as soon as they open.
  std::chrono::milliseconds backoff{0};

  std::size_t failed_connects = 0;
  int challenges = 0;
  /// How often it has waited as `Retry-After` asked.
  int waits = 0;
  bool resent_for_401 = false, resent_for_403 = false;
  bool resent_for_session = false, resent_after_loss = false, resent_for_nonce = false;
  bool asked_person = false;

  /// The remaining members belong to the current HTTP request.
  std::shared_ptr<http_exchange> exchange;
  std::uint64_t credentials_used = 0;
  std::chrono::steady_clock::time_point started;
  std::optional<protocol::response_message_splitter> framer;
  std::size_t held_bytes = 0;
  /// Set instead of `framer` if the response is not what was asked for.
  std::optional<protocol::unexpected_response> refusal;
  std::optional<std::string> challenge;
};

}  // namespace troupe::transports
