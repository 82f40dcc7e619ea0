// The messages and streams of a remote connection: when each starts, and how it or the whole
// connection ends.

#include <algorithm>
#include <utility>

#include "protocol/http/mirror.hpp"
#include "protocol/text/text.hpp"
#include "protocol/wire/revisions.hpp"
#include "transports/remote/transport.hpp"

namespace troupe::transports {
namespace {

constexpr std::size_t byte_credit = std::size_t{1} << 20;
/// A server can ask faster than it takes the answers. Answers beyond both bounds are dropped.
constexpr std::size_t most_running_unawaited = 32;
constexpr std::size_t most_queued_unawaited = 4096;
constexpr std::chrono::seconds check_timeout{5};

bool is_cancellation(const remote_operation& job) {
  return job.method == "notifications/cancelled" || job.method == "tasks/cancel";
}

}  // namespace

http_client_transport::http_client_transport(const std::shared_ptr<http_context>& context,
                                             const protocol::launch& target, const settings& rules,
                                             std::shared_ptr<memory_budget> budget,
                                             connection_handlers handlers)
    : io_(context->io),
      rules_(rules),
      handlers_(std::move(handlers)),
      http_(std::make_shared<http_client>(
          context,
          dialer::rules{target.network, rules.connect_timeout, rules.limits.header_bytes})),
      credentials_(handlers_.on_credentials_wanted),
      memory_(std::move(budget)),
      session_holds_state_(target.session_holds_state),
      prefers_sse_transport_(target.transport == transport_kind::sse) {
  const auto address = protocol::parse_url(target.url);
  const auto adopted = credentials_.adopt(target);
  if (!address)
    end({errc::config, "its URL " + address.error().message});
  else if (!adopted)
    end(adopted.error());
  else
    url_ = *address;
}

void http_client_transport::send(std::string message, protocol::request_id id,
                                 protocol::header_list mirrored) {
  if (ended_) return;
  highest_id_ = std::max(highest_id_, id);
  const auto body = std::make_shared<const std::string>(std::move(message));
  const protocol::json_view text{*body};
  auto method = text["method"].string().value_or("");
  if (method == "server/discover" || method == "initialize") {
    modern_ = method != "initialize";
    is_era_open_ = is_era_open_ || !modern_;
  } else if (id != 0 && std::exchange(is_era_open_, false)) {
    // A slow probe may have been answered after `initialize` was sent.
    modern_ = !text["params"]["_meta"][protocol::meta_key::protocol_version].empty();
  }
  // Closing its stream has cancelled the request.
  if (modern_ && method == "notifications/cancelled") return;

  auto& job = add_message(remote_operation::role::message, body, id, std::move(method));
  if (modern_) {
    job.mirrored = std::move(mirrored);
    job.mirrored.emplace_back("MCP-Protocol-Version", protocol::modern_revision);
    job.mirrored.emplace_back("Mcp-Method", protocol::encode_header_value(job.method));
    if (const auto name = protocol::mirrored_name(job.method, text["params"]))
      job.mirrored.emplace_back("Mcp-Name", protocol::encode_header_value(*name));
  } else if (job.method == "initialize") {
    initialize_request_ = body;
    initialize_id_ = id;
    job.resent_for_401 = job.resent_for_403 = std::exchange(has_renewed_for_probe_, false);
    if (prefers_sse_transport_) try_sse_transport();
  } else {
    bind_to_session(job, text);
    if (id != 0 && is_session_doubted_) check_session();
  }
  schedule(job);
}

void http_client_transport::withdraw(protocol::request_id id) {
  const auto found = requests_.find(id);
  withdrawn_from_ =
      found != requests_.end() && found->second->may_have_run() ? found->second->session : session_;
  if (found != requests_.end()) remove(*found->second);
}

remote_operation& http_client_transport::add(remote_operation::role purpose) {
  ++last_number_;
  return operations_.try_emplace(operations_.end(), last_number_, io_, last_number_, purpose)
      ->second;
}

remote_operation& http_client_transport::add_message(remote_operation::role purpose,
                                                     std::shared_ptr<const std::string> body,
                                                     protocol::request_id id, std::string method) {
  auto& job = add(purpose);
  job.body = std::move(body);
  job.id = id;
  job.method = std::move(method);
  if (id != 0) requests_[id] = &job;
  return job;
}

remote_operation* http_client_transport::find(std::uint64_t number) {
  const auto found = operations_.find(number);
  return found != operations_.end() && found->second.at != remote_operation::stage::over
             ? &found->second
             : nullptr;
}

void http_client_transport::schedule(remote_operation& job) {
  reset(job);
  if (paused_until_ != clock::time_point{} && !job.is_call() && clock::now() < paused_until_)
    job.pause.set(paused_until_, [this, &job] { schedule(job); });
  else if (!may_start(job))
    waiting_.insert(job.number);
  else if (!job.is_unawaited() || job.confirms_session() ||
           running_unawaited_.size() < most_running_unawaited)
    start(job);
  else if (queued_unawaited_.size() < most_queued_unawaited)
    queued_unawaited_.insert(job.number);
  else
    remove(job);
}

void http_client_transport::start_queued_unawaited() {
  while (!ended_ && !queued_unawaited_.empty() &&
         running_unawaited_.size() < most_running_unawaited)
    if (auto* job = find(queued_unawaited_.extract(queued_unawaited_.begin()).value()))
      schedule(*job);
}

void http_client_transport::schedule_after(remote_operation& job, milliseconds pause) {
  reset(job);
  job.pause.set(clock::now() + pause, [this, &job] { schedule(job); });
}

void http_client_transport::release_waiting() {
  for (const auto number : std::exchange(waiting_, {}))
    if (auto* job = find(number)) schedule(*job);
}

bool http_client_transport::may_start(const remote_operation& job) {
  if (!credentials_.are_usable()) return false;
  if (awaiting_endpoint_) return job.purpose == remote_operation::role::sse_stream;
  // A server may ask something, and want the answer, before it lets the session begin.
  return (!opening_session_ && check_ == 0) || job.purpose == remote_operation::role::renewal ||
         job.purpose == remote_operation::role::check || (job.is_message() && job.id == 0);
}

void http_client_transport::start(remote_operation& job) {
  job.at = remote_operation::stage::running;
  job.credentials_used = credentials_.generation();
  if (!job.bound) job.session = session_;
  job.started = clock::now();
  job.exchange =
      http_->start(request_for(job),
                   {[this, &job](const response_head& head, const protocol::url* other_origin) {
                      on_head(job, head, other_origin);
                    },
                    [this, &job](std::string_view bytes) { on_body(job, bytes); },
                    [this, &job](const std::optional<error>& failure) { on_end(job, failure); }});
  if (job.is_unawaited()) running_unawaited_.insert(job.number);
  // A server that ignores pings has not refused the session.
  if (job.purpose == remote_operation::role::check)
    job.pause.set(job.started + check_timeout, [this, &job] { on_session_checked(job, true); });
  if (!job.is_unawaited() && job.purpose != remote_operation::role::renewal) return;
  const auto limit = startup_limit();
  job.pause.set(job.started + limit, [this, &job, limit] {
    const error silence{errc::timeout, "did not answer within " + protocol::describe(limit),
                        delivery::may_have_run};
    job.is_unawaited() ? fail(job, silence) : on_server_unusable(job, silence);
  });
}

milliseconds http_client_transport::startup_limit() const {
  const auto given = rules_.startup_timeout.value_or(milliseconds{0});
  return given.count() > 0 ? given : std::chrono::seconds{30};
}

http_request http_client_transport::request_for(const remote_operation& job) const {
  constexpr std::size_t own_fields = 3;
  http_request made{"GET", url_, {}, credentials_.headers()};
  made.headers.reserve(job.mirrored.size() + own_fields);
  made.headers = job.mirrored;
  if (job.is_message() && !job.resuming) {
    made.method = "POST";
    if (endpoint_) made.target = *endpoint_;
    made.body = job.body;
    made.headers.emplace_back("Content-Type", "application/json");
    made.headers.emplace_back("Accept", "application/json, text/event-stream");
  } else {
    made.headers.emplace_back("Accept", "text/event-stream");
    if (!job.last_event_id.empty()) made.headers.emplace_back("Last-Event-ID", job.last_event_id);
  }
  if (!job.is_opening()) add_session(made, job.session);
  credentials_.add_proof(made);
  return made;
}

/// Forgets the current HTTP request, and closes its connection if it is still open.
void http_client_transport::reset(remote_operation& job) {
  job.at = remote_operation::stage::waiting;
  job.pause.cancel();
  running_unawaited_.erase(job.number);
  job.exchange.reset();
  job.framer.reset();
  job.refusal.reset();
  job.challenge.reset();
  memory_.give_back(std::exchange(job.held_bytes, 0));
}

/// Reads the rest of the response for up to a second, so that its connection can be reused.
void http_client_transport::drain_and_remove(remote_operation& job) {
  constexpr std::chrono::seconds drain_timeout{1};
  if (!job.exchange || job.exchange->is_over()) return remove(job);
  requests_.erase(std::exchange(job.id, 0));
  job.at = remote_operation::stage::over;
  job.exchange->ignore_rest([this, &job] { remove(job); });
  job.pause.set(clock::now() + drain_timeout, [this, &job] { remove(job); });
}

void http_client_transport::remove(remote_operation& job) {
  reset(job);
  requests_.erase(job.id);
  waiting_.erase(job.number);
  queued_unawaited_.erase(job.number);
  operations_.erase(std::uint64_t{job.number});
  start_queued_unawaited();
  if (operations_.empty() && on_closed_) io_.post(std::exchange(on_closed_, {}));
}

void http_client_transport::fail(remote_operation& job, const error& failure) {
  using kind = protocol::frame::kind;
  if (job.purpose == remote_operation::role::renewal) return end(failure, true);
  const bool was_answered = job.framer || (job.refusal && job.refusal->status != 429);
  if (job.purpose == remote_operation::role::check) return on_session_checked(job, !was_answered);
  if (was_answered) doubt_session(job);
  if (job.purpose == remote_operation::role::sse_stream)
    return awaiting_endpoint_ ? give_up_sse_transport(job) : end(failure);
  const bool not_run = failure.delivery == delivery::not_sent && !job.resuming;
  protocol::frame report{not_run ? kind::refused : kind::broken, failure.rpc, failure.message,
                         job.id, failure.code};
  // Some servers refuse this notification, and work all the same.
  const bool confirms = job.confirms_session();
  remove(job);
  if (confirms) on_session_ready();
  if (report.id != 0) emit({std::move(report)});
}

/// Handles a request that did not run because the server cannot be used as it is.
void http_client_transport::on_server_unusable(remote_operation& job, const error& failure,
                                               bool blameless) {
  constexpr std::size_t tries_to_resume = 2;
  const auto& ladder = rules_.reconnect.ladder;
  reset(job);
  if (!job.resuming && !has_calls_in_flight()) return end(failure, blameless);
  if (job.purpose == remote_operation::role::stream) return reopen(job);
  const auto tries = job.resuming ? std::min(tries_to_resume, ladder.size()) : ladder.size();
  if (job.failed_connects < tries) return schedule_after(job, ladder[job.failed_connects++]);
  if (!job.resuming) return fail(job, failure);
  fail(job, {errc::connection_lost, "did not finish its answer, and then " + failure.message});
}

bool http_client_transport::has_calls_in_flight() const {
  return std::ranges::any_of(requests_, [](const auto& item) {
    return !item.second->is_listen() && item.second->may_have_run();
  });
}

void http_client_transport::end(const error& cause, bool blameless) {
  connection_end report{true, cause.message};
  for (const auto& [id, job] : requests_)
    if (!job->may_have_run()) report.unsent.push_back(id);
  report.highest_id = highest_id_;
  if (cause.code == errc::needs_auth || cause.code == errc::denied || cause.code == errc::config)
    report.code = cause.code;
  report.blameless = blameless || clock::now() < wake_grace_until_;
  ended_ = true;
  while (!operations_.empty()) remove(operations_.begin()->second);
  handlers_.on_end(std::move(report));
}

void http_client_transport::emit(std::vector<protocol::frame> frames) {
  if (frames.empty() || ended_) return;
  std::size_t cost = 0;
  for (const auto& frame : frames)
    cost += sizeof frame + frame.text.text().size() + frame.detail.size();
  outstanding_bytes_ += cost;
  http_->count_messages(frames.size());
  http_->set_paused(outstanding_bytes_ > byte_credit);
  handlers_.on_frames(std::move(frames), cost);
}

void http_client_transport::acknowledge(std::size_t cost) {
  outstanding_bytes_ -= std::min(cost, outstanding_bytes_);
  http_->set_paused(outstanding_bytes_ > byte_credit);
}

void http_client_transport::close(std::function<void()> done) {
  const bool was_up = !std::exchange(ended_, true);
  http_->set_paused(false);
  for (auto next = operations_.begin(); next != operations_.end();) {
    auto& job = (next++)->second;
    is_cancellation(job) ? drain_and_remove(job) : remove(job);
  }
  if (was_up) end_session();
  if (operations_.empty())
    io_.post(std::move(done));
  else
    on_closed_ = std::move(done);
}

}  // namespace troupe::transports
