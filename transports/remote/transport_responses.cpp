// How a remote connection handles each HTTP response.

#include <utility>

#include "protocol/http/dates.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"
#include "transports/remote/transport.hpp"

namespace troupe::transports {
namespace {

using protocol::frame;
using refusal_kind = protocol::http_refusal::kind;

constexpr std::size_t longest_refusal = 65'536;

}  // namespace

void http_client_transport::on_head(remote_operation& job, const response_head& head,
                                    const protocol::url* other_origin) {
  if (other_origin == nullptr && job.session.other_origin && !job.is_opening())
    other_origin = &*job.session.other_origin;
  const auto header = [&](std::string_view name) {
    return protocol::header_value(head.headers, name);
  };
  const auto type = protocol::media_type(header("Content-Type"));
  const bool events = type == "text/event-stream";
  const bool posted = job.is_message() && !job.resuming;
  const bool taken = head.status / 100 == 2;
  const bool has_new_nonce = other_origin == nullptr && credentials_.take_nonce(head.headers);
  if (has_new_nonce && head.status == 401 && !std::exchange(job.resent_for_nonce, true))
    return schedule(job);

  if (taken && posted && job.id == 0) {
    const bool confirms = job.confirms_session();
    drain_and_remove(job);
    if (confirms) on_session_ready();
    return;
  }
  if (taken && posted && (endpoint_ || (head.status == 202 && find(stream_) != nullptr))) {
    job.at = remote_operation::stage::awaiting;
    return job.exchange->ignore_rest({});
  }
  if (const auto coding = header("Content-Encoding");
      taken && !coding.empty() && coding != "identity")
    return fail(job, {errc::server_error, "compressed its answer, though it was asked not to",
                      delivery::may_have_run});
  if (!taken || head.status == 202 || head.status == 204 || type == "text/html" ||
      (!posted && !events)) {
    job.refusal = {head.status,
                   type,
                   {},
                   other_origin != nullptr ? other_origin->shown() : "",
                   protocol::read_delay(header("Retry-After"), std::chrono::system_clock::now())};
    // Another origin was sent no credentials, and must not choose where to log in.
    if (other_origin == nullptr && (head.status == 401 || head.status == 403))
      job.challenge = header("WWW-Authenticate");
    return;
  }

  job.framer.emplace(events, rules_.limits);
  job.failed_connects = 0;
  job.forget_challenges();
  if (job.method == "initialize") {
    session_ = {session_.number, header("Mcp-Session-Id")};
    if (other_origin != nullptr && !session_.id.empty()) session_.other_origin = *other_origin;
    job.session = session_;
  }
  // Any other kind of server may open a stream too, and then say nothing.
  if (job.purpose == remote_operation::role::sse_stream && rules_.connect_timeout.count() > 0)
    job.pause.set(clock::now() + rules_.connect_timeout,
                  [this, &job] { give_up_sse_transport(job); });
  if (job.purpose != remote_operation::role::stream) return;
  // Without an id the server cannot know what has been missed.
  if (std::exchange(stream_has_worked_, true) && job.last_event_id.empty()) report_gap();
}

void http_client_transport::on_body(remote_operation& job, std::string_view bytes) {
  if (job.refusal) {
    job.refusal->body += bytes.substr(0, longest_refusal - job.refusal->body.size());
    if (job.refusal->body.size() == longest_refusal) on_end(job, std::nullopt);
    return;
  }
  if (!job.framer) return;
  auto& framer = *job.framer;
  framer.feed(bytes);
  memory_.give_back(std::exchange(job.held_bytes, 0));
  if (memory_.take(framer.buffered()))
    job.held_bytes = framer.buffered();
  else
    framer.drop_message(protocol::describe_bytes(memory_.total()) +
                        " of memory for all messages in transit");

  if (const auto& id = framer.events().last_id()) job.last_event_id = *id;
  if (const auto retry = framer.events().retry()) job.retry = retry;
  if (const auto& endpoint = framer.endpoint();
      endpoint && awaiting_endpoint_ && job.purpose == remote_operation::role::sse_stream)
    return on_endpoint(job, std::string{*endpoint});
  take_frames(job);
}

/// May remove any operation.
void http_client_transport::take_frames(remote_operation& job) {
  if (!job.framer) return;
  const auto own = job.id;
  const auto session = job.session;
  std::vector<frame> passed;
  for (auto& input : job.framer->take_frames()) {
    if (!session.id.empty()) note_question(input, session, passed);
    if (note_reply(input, own)) passed.push_back(std::move(input));
  }
  emit(std::move(passed));
}

/// Ends the operation that a frame answers. `own` is the request whose response it came in. False
/// if the server actor must not see the frame.
bool http_client_transport::note_reply(frame& input, protocol::request_id own) {
  if (input.what == frame::kind::unparsed) return true;
  const protocol::rpc_message message{input.text};
  if (input.what == frame::kind::message && !message.is_reply()) {
    input.id = own;
    return true;
  }
  auto id = input.what == frame::kind::message ? protocol::own_id(message.id) : input.id;
  const bool anonymous = id == 0 && own != 0 && message.result.empty();
  if (anonymous) id = input.id = own;
  const auto found = requests_.find(id);
  if (found == requests_.end()) return true;

  auto& job = *found->second;
  if (job.purpose == remote_operation::role::check) {
    const bool lacks_ping = message.error["code"].integer() == protocol::rpc_code::method_not_found;
    on_session_checked(job, !anonymous && (!message.result.empty() || lacks_ping));
    return false;
  }
  if (anonymous || (!message.error.empty() && protocol::mentions_session(message.error)))
    doubt_session(job);
  const bool renewal = job.purpose == remote_operation::role::renewal;
  const bool initialize = job.method == "initialize";
  drain_and_remove(job);
  if (initialize) on_initialize_result(message, renewal);
  if (anonymous && input.what == frame::kind::message)
    input = error_frame(own, message.error.text());
  return !renewal;
}

void http_client_transport::on_end(remote_operation& job, const std::optional<error>& failure) {
  if (job.refusal) return on_refusal(job, protocol::unexpected_response{*job.refusal});
  if (failure && (failure->code == errc::unreachable || failure->code == errc::config))
    return on_server_unusable(job, *failure);
  if (failure && failure->code != errc::connection_lost) return fail(job, *failure);
  if (failure) return on_stream_lost(job, *failure);
  if (!job.framer || job.framer->is_event_stream())
    return on_stream_lost(
        job, {errc::connection_lost,
              job.id != 0 ? "ended its answer without a reply" : "closed its event stream",
              delivery::may_have_run});
  const auto number = job.number;
  job.framer->finish();
  take_frames(job);
  if (auto* unanswered = find(number))
    fail(*unanswered, {errc::server_error, "answered with something that is not an MCP reply",
                       delivery::may_have_run});
}

void http_client_transport::on_stream_lost(remote_operation& job, const error& cause) {
  if (job.purpose == remote_operation::role::stream) return reopen(job);
  if (job.purpose == remote_operation::role::message && !modern_ && !job.is_opening() &&
      !job.last_event_id.empty()) {
    job.resuming = job.bound = true;
    return reopen(job);
  }
  // The server actor decides whether a call may be sent again.
  const bool harmless = job.is_opening() || (job.is_message() && job.id == 0);
  if (harmless && !std::exchange(job.resent_after_loss, true)) return schedule(job);
  if (job.method == "initialize") return end(cause);
  fail(job, cause);
}

void http_client_transport::on_refusal(remote_operation& job,
                                       const protocol::unexpected_response& answer) {
  if (job.challenge) return on_challenge(job, answer.status, std::string{*job.challenge});
  if (wait_as_asked(job, answer)) return;
  if (job.purpose == remote_operation::role::renewal && is_renewal_optional_) {
    remove(job);
    return on_session_ready();
  }
  const auto verdict = protocol::classify_response(
      {job.id, modern_, job.is_opening(), !job.session.id.empty() || endpoint_}, answer);
  const bool busy = verdict.what == refusal_kind::unavailable || answer.status == 429;
  const auto& cause = verdict.failure;

  if (job.purpose == remote_operation::role::sse_stream)
    return busy ? end(cause) : fail(job, cause);
  if (job.purpose == remote_operation::role::stream) {
    if (verdict.what == refusal_kind::session_expired && stream_has_worked_)
      return on_session_expired(job, cause);
    // The server may have forgotten the event, or not yet have noticed the end of the last stream.
    if (answer.status == 400 && !std::exchange(job.last_event_id, {}).empty()) return reopen(job);
    if (busy || answer.status == 409 || (answer.status >= 500 && stream_has_worked_))
      return reopen(job);
    remove(job);
    return fail_awaited_replies("has no stream on which to answer");
  }
  if (job.resuming && busy) return on_server_unusable(job, cause);
  if (verdict.what == refusal_kind::session_expired) return on_session_expired(job, cause);
  if (job.resuming)
    return fail(job,
                {errc::connection_lost, "did not finish its answer, and then " + cause.message});
  if (verdict.what == refusal_kind::other_era && !job.is_listen())
    return on_server_unusable(job, cause, true);
  // To the handshake, this code says that the probe has shown nothing about the era.
  if (job.is_probe() && busy) return fail(job, {errc::connection_lost, cause.message});
  if (job.is_opening() && busy) return end(cause);
  if (job.purpose == remote_operation::role::message && job.method == "initialize" &&
      verdict.suggests_sse_transport && !tried_sse_transport_) {
    declined_ = verdict;
    try_sse_transport();
    return schedule(job);
  }
  pass_on(job, verdict);
}

/// Sends a request again after its `Retry-After`, if that fits into a start-up. A call is not
/// delayed, because its caller can decide that better.
bool http_client_transport::wait_as_asked(remote_operation& job,
                                          const protocol::unexpected_response& answer) {
  constexpr int most_waits = 3;
  // After a 503 the request may have run.
  const bool may_repeat = answer.status == 429 || (answer.status == 503 && job.is_opening());
  const bool is_own = job.is_opening() || job.confirms_session() || job.method.ends_with("/list");
  if (!may_repeat || !is_own || !answer.retry_after || *answer.retry_after >= startup_limit() ||
      ++job.waits > most_waits)
    return false;
  paused_until_ = clock::now() + *answer.retry_after;
  schedule(job);
  return true;
}

void http_client_transport::pass_on(remote_operation& job, const protocol::http_refusal& verdict) {
  auto failure = verdict.failure;
  if (verdict.what == refusal_kind::unavailable) failure.code = errc::connection_lost;
  if (verdict.what != refusal_kind::rpc_error || job.purpose != remote_operation::role::message)
    return fail(job, failure);
  auto reply = error_frame(job.id, failure.rpc.text());
  doubt_session(job);
  remove(job);
  emit({std::move(reply)});
}

frame http_client_transport::error_frame(protocol::request_id id, std::string_view rpc_error) {
  return {frame::kind::message,
          protocol::object_writer{}.integer("id", id).raw("error", rpc_error).finish()};
}

void http_client_transport::on_challenge(remote_operation& job, int status,
                                         std::string www_authenticate) {
  const bool repeated =
      std::exchange(status == 401 ? job.resent_for_401 : job.resent_for_403, true);
  // The credentials actor refuses long before this.
  constexpr int most_challenges = 6;
  if (++job.challenges > most_challenges)
    return on_no_credentials(job, status,
                             {errc::denied, "keeps answering HTTP " + std::to_string(status)});
  if (job.credentials_used != credentials_.generation()) return schedule(job);
  reset(job);
  credentials_.park(job.number, {status, std::move(www_authenticate), {}, repeated},
                    job.is_call() && !job.asked_person);
}

void http_client_transport::renew(const credentials_response& answer) {
  if (ended_) return;
  const auto settled = credentials_.apply(answer);
  if (settled.restarts_session) {
    // After a logout the old token must not be used again.
    if (settled.failure) return end(*settled.failure, true);
    on_new_login();
  }
  for (const auto number : settled.parked) {
    auto* job = find(number);
    if (job == nullptr) continue;
    job->asked_person = job->asked_person || answer.asked;
    if (settled.failure)
      on_no_credentials(*job, settled.status, *settled.failure);
    else
      schedule(*job);
  }
  release_waiting();
}

void http_client_transport::on_no_credentials(remote_operation& job, int status,
                                              const error& cause) {
  reset(job);
  const bool passing = cause.code != errc::needs_auth && cause.code != errc::denied;
  // Nothing new has been tried, so the next refusal is a first one again.
  if (passing) job.forget_challenges();
  if (job.purpose == remote_operation::role::stream)
    return passing || stream_has_worked_ ? reopen(job) : remove(job);
  // Some servers refuse only the probe, so `initialize` is still tried.
  if (job.is_probe() && !passing) {
    has_renewed_for_probe_ = true;
    return fail(job, {cause.code, cause.message});
  }
  // A 403 is about one request. A server that wants a login only for its notifications is of use
  // without them.
  const bool alone = status == 403 || job.id == 0 || job.is_listen() || has_calls_in_flight();
  if (job.is_opening() || job.purpose == remote_operation::role::sse_stream || !alone)
    return end(cause);
  fail(job, {cause.code, cause.message});
}

}  // namespace troupe::transports
