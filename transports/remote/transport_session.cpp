// What outlasts a single request of a remote connection: the legacy session and the event streams.

#include <algorithm>
#include <utility>

#include "protocol/wire/cancellation.hpp"
#include "protocol/wire/revisions.hpp"
#include "transports/remote/transport.hpp"

namespace troupe::transports {

using namespace std::chrono_literals;

void http_client_transport::add_session(http_request& request,
                                        const legacy_session& session) const {
  if (modern_) return;
  if (!revision_.empty()) request.headers.emplace_back("MCP-Protocol-Version", revision_);
  if (session.other_origin) {
    request.target = *session.other_origin;
    request.private_headers.clear();
  }
  // A session id is as sensitive as a credential.
  if (!session.id.empty())
    protocol::set_header(request.private_headers, "Mcp-Session-Id", session.id);
}

/// A call can outlast its session, as when the user logs in meanwhile.
void http_client_transport::bind_to_session(remote_operation& job, protocol::json_view message) {
  if (job.method == "notifications/cancelled") {
    job.session = withdrawn_from_;
    job.bound = true;
  } else if (job.method.empty()) {
    const auto question = questions_.find(message["id"].text());
    if (question == questions_.end()) return;
    job.session = std::move(questions_.extract(question).mapped());
    job.bound = true;
  }
}

void http_client_transport::note_question(const protocol::frame& input, const legacy_session& from,
                                          std::vector<protocol::frame>& out) {
  constexpr std::size_t most_questions = 256;
  constexpr std::size_t longest_id = 256;
  const protocol::rpc_message message{input.text};
  if (message.method.is("notifications/cancelled"))
    questions_.erase(std::string{message.params["requestId"].text()});
  const auto id = message.id.text();
  if (!message.is_request() || id.size() > longest_id) return;
  // Each session numbers its questions from the start.
  const auto older = questions_.find(id);
  if (older != questions_.end() && older->second.number != from.number)
    out.push_back(protocol::cancellation_frame(id));
  if (older != questions_.end() || questions_.size() < most_questions)
    questions_.insert_or_assign(std::string{id}, from);
}

/// Cancels the server's open questions on its behalf, because it has forgotten them.
void http_client_transport::withdraw_questions() {
  std::vector<protocol::frame> notices;
  for (const auto& [id, session] : std::exchange(questions_, {}))
    notices.push_back(protocol::cancellation_frame(id));
  emit(std::move(notices));
}

void http_client_transport::on_initialize_result(const protocol::rpc_message& reply, bool renewal) {
  const auto revision = reply.result["protocolVersion"].string().value_or("");
  const auto capabilities = reply.result["capabilities"].text();
  const bool agreed = !protocol::legacy_revision_meant(revision).empty();
  if (renewal && (revision != revision_ || capabilities != capabilities_) &&
      (!agreed || !has_calls_in_flight()))
    return end({errc::connection_lost, "was replaced by another version"}, true);
  if (!agreed) return;
  revision_ = revision;
  opening_session_ = true;
  if (!renewal) {
    capabilities_ = capabilities;
    return;
  }
  constexpr std::string_view method = "notifications/initialized";
  schedule(add_message(remote_operation::role::message,
                       std::make_shared<std::string>(protocol::write_notification(method, {})), 0,
                       std::string{method}));
}

void http_client_transport::on_session_ready() {
  opening_session_ = is_renewal_optional_ = is_session_doubted_ = false;
  // The stream comes first, so that it is open by the time that a call makes the server ask
  // something.
  if (!endpoint_) open_stream();
  release_waiting();
  if (session_.number > 0) report_gap();
}

void http_client_transport::on_session_expired(remote_operation& job, const error& cause) {
  if (job.purpose == remote_operation::role::check) return on_session_checked(job, false);
  // With HTTP+SSE the session is the stream, so the whole connection has to start again.
  if (endpoint_) return on_server_unusable(job, cause, true);
  if (session_holds_state_ && (job.is_call() || stream_has_worked_))
    return on_server_unusable(job, cause, true);
  reset(job);
  const bool is_stream = job.purpose == remote_operation::role::stream;
  if (!is_stream && std::exchange(job.resent_for_session, true) && !job.resuming)
    return fail(job, cause);
  const auto number = job.number;
  if (job.session.number == session_.number && !opening_session_) {
    if (!job.is_call() && !may_renew_unasked()) return is_stream ? reopen(job) : fail(job, cause);
    withdraw_questions();
    renew_session();
  }
  auto* refused = find(number);
  if (refused == nullptr) return;
  if (refused->resuming)
    fail(*refused, {errc::connection_lost, "lost the session before it had finished its answer"});
  else if (refused->is_unawaited())
    fail(*refused, cause);
  else
    schedule(*refused);
}

/// A new session brings new lists, so a server that answers one of those requests with 404 would
/// cause endless renewals.
bool http_client_transport::may_renew_unasked() {
  const std::size_t most = session_holds_state_ ? 0 : 3;
  const auto now = clock::now();
  std::erase_if(unasked_renewals_, [now](clock::time_point then) { return now - then > 30s; });
  if (unasked_renewals_.size() == most) return false;
  unasked_renewals_.push_back(now);
  return true;
}

void http_client_transport::renew_session() {
  ++session_.number;
  opening_session_ = true;
  end_check();
  if (auto* stream = find(stream_)) remove(*stream);
  fail_awaited_replies("lost the session before it had answered");
  schedule(add_message(remote_operation::role::renewal, initialize_request_, initialize_id_,
                       "initialize"));
}

void http_client_transport::restart_session() {
  if (!ended_) credentials_.restart_session();
}

/// What the server shows may depend on who has logged in, and a session may belong to one user.
void http_client_transport::on_new_login() {
  if (!modern_ && (revision_.empty() || opening_session_)) return;
  // A cookie may stand for the earlier login. With HTTP+SSE the session goes on, and needs them.
  if (!endpoint_) http_->forget_cookies();
  if (!modern_ && !endpoint_)
    return session_holds_state_ ? end({errc::connection_lost, "has new credentials"}, true)
                                : renew_session();
  reopen_streams({errc::connection_lost, "has new credentials"});
  report_gap();
}

void http_client_transport::on_wake() {
  if (ended_) return;
  // The network may take a while to come back.
  wake_grace_until_ = clock::now() + 1min;
  http_->drop_idle_connections();
  reopen_streams({errc::connection_lost, "was cut off while this machine slept"});
}

void http_client_transport::open_stream() {
  if (auto* stream = find(stream_)) remove(*stream);
  auto& job = add(remote_operation::role::stream);
  stream_ = job.number;
  stream_has_worked_ = false;
  schedule(job);
}

/// Fails the requests whose replies were to come on the GET stream.
void http_client_transport::fail_awaited_replies(const std::string& why) {
  for (auto next = operations_.begin(); next != operations_.end();)
    if (auto& job = (next++)->second; job.at == remote_operation::stage::awaiting)
      fail(job, {errc::connection_lost, "accepted the request with HTTP 202, but " + why,
                 delivery::may_have_run});
}

/// Opens a stream again after a back-off, which is never shorter than the server's `retry`.
void http_client_transport::reopen(remote_operation& job) {
  const auto longest = job.resuming ? 2s : 30s;
  if (job.framer && clock::now() - job.started >= 5s) job.backoff = 0ms;
  const auto pause = std::max(job.backoff, job.retry.value_or(0ms));
  job.backoff = std::clamp<milliseconds>(job.backoff * 2, 250ms, longest);
  // Without an event id, the server cannot send again what it has sent meanwhile.
  const bool may_miss_replies = job.framer && job.last_event_id.empty();
  schedule_after(job, pause);
  if (may_miss_replies) fail_awaited_replies("closed the stream on which it answers");
}

void http_client_transport::reopen_streams(const error& cause) {
  if (endpoint_ && !has_calls_in_flight()) return end(cause, true);
  for (auto next = operations_.begin(); next != operations_.end();) {
    auto& job = (next++)->second;
    if (job.at == remote_operation::stage::running && job.purpose == remote_operation::role::stream)
      schedule(job);
    else if (job.at == remote_operation::stage::running && job.is_listen())
      fail(job, cause);
  }
}

void http_client_transport::report_gap() {
  emit({{protocol::frame::kind::stream_gap}});
}

void http_client_transport::try_sse_transport() {
  tried_sse_transport_ = awaiting_endpoint_ = true;
  prefers_sse_transport_ = false;
  schedule(add(remote_operation::role::sse_stream));
}

void http_client_transport::on_endpoint(remote_operation& job, const std::string& endpoint) {
  auto target = protocol::resolve_url(url_, endpoint);
  if (!target || !protocol::same_origin(*target, url_))
    return end({errc::unreachable, "wants its messages sent to another origin, which is refused"});
  job.pause.cancel();
  endpoint_ = std::move(*target);
  awaiting_endpoint_ = false;
  release_waiting();
  take_frames(job);
}

/// An entry that says `sse` often means Streamable HTTP, which is tried if it has not been yet.
void http_client_transport::give_up_sse_transport(remote_operation& job) {
  remove(job);
  awaiting_endpoint_ = false;
  if (const auto initialize = requests_.find(initialize_id_);
      declined_ && initialize != requests_.end())
    pass_on(*initialize->second, *declined_);
  release_waiting();
}

void http_client_transport::end_session() {
  if (session_.id.empty() || modern_) return;
  http_request request{"DELETE", url_, {}, credentials_.headers()};
  add_session(request, session_);
  credentials_.add_proof(request);
  auto& job = add(remote_operation::role::message);
  job.exchange = http_->start(std::move(request), {});
  drain_and_remove(job);
}

}  // namespace troupe::transports
