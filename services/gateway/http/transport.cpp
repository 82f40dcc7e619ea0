#include "services/gateway/http/transport.hpp"

#include <algorithm>

#include "protocol/gateway/request_headers.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/wire/cancellation.hpp"

namespace troupe::serving {
namespace {

/// From a `id_key` back to the id.
protocol::frame cancellation_of(const std::string& request) {
  return protocol::cancellation_frame(
      request.starts_with('"') ? protocol::json_string(request.substr(1)) : request);
}

}  // namespace

http_server_transport::http_server_transport(gateway_context& context, http_transport_owner& owner,
                                             authenticator::holder who, std::string endpoint,
                                             bool is_modern)
    : holder(std::move(who)),
      server(std::move(endpoint)),
      modern(is_modern),
      context_(context),
      owner_(owner),
      idle_deadline_(context.io) {}

void http_server_transport::start(backend& served) {
  session_ = served.open({holder, server, modern}, weak_from_this());
}

void http_server_transport::post(const std::vector<protocol::frame>& messages,
                                 const std::vector<std::string>& requests,
                                 const exchange_ptr& exchange,
                                 const std::shared_ptr<void>& charge) {
  const auto self = shared_from_this();
  if (requests.empty()) {
    exchange->respond({202});
  } else {
    const auto stream = std::make_shared<reply_stream>(
        reply_stream{exchange, requests.size(), requests.size() > 1});
    for (const auto& request : requests) {
      replies_[request] = stream;
      charges_.emplace(request, charge);
    }
    exchange->on_gone = [weak = weak_from_this(), gone = std::weak_ptr{stream}] {
      const auto client = weak.lock();
      if (const auto broken = gone.lock(); client && broken) client->on_gone(broken);
    };
  }
  note_activity();
  for (const auto& message : messages) session_->receive(message);
}

void http_server_transport::open_events(const exchange_ptr& exchange) {
  // The newer one wins, since the other may be to a client that has gone without a word.
  if (const auto older = std::exchange(events_, exchange)) older->end_events();
  exchange->begin_events();
  exchange->on_gone = [weak = weak_from_this()] {
    if (const auto self = weak.lock()) {
      self->events_ = nullptr;
      self->note_activity();
    }
  };
  for (auto& text : std::exchange(missed_, {})) exchange->send_event(std::move(text));
  note_activity();
}

void http_server_transport::deliver(protocol::outgoing_message message) {
  // A modern request that is parked still holds its message.
  if (message.ends_request && !modern) charges_.erase(message.request);
  const auto found = replies_.find(message.request);
  if (found == replies_.end()) {
    if (!message.ends_request) return send_without_response(std::move(message));
    if (abandoned_requests_.erase(message.request) > 0) note_activity();
    return;
  }
  const auto stream = found->second;
  if (!message.ends_request)
    return stream->exchange->may_stream ? stream->exchange->send_event(std::move(message.text))
                                        : send_without_response(std::move(message));
  replies_.erase(found);
  auto state = std::move(message.request_state);
  finish_request(*stream, std::move(message));
  if (modern && state.empty()) return close();
  if (modern) owner_.on_parked(*this, std::move(state));
  note_activity();
}

void http_server_transport::finish_request(reply_stream& stream,
                                           protocol::outgoing_message message) {
  auto& exchange = *stream.exchange;
  if (!stream.batch && !exchange.streaming() && !message.text.empty())
    return exchange.respond({modern ? protocol::modern_status(message.error_code) : 200,
                             "application/json", std::move(message.text)});
  if (!message.text.empty()) exchange.send_event(std::move(message.text));
  if (--stream.unanswered == 0) exchange.end_events();
}

/// For a message that has no response to go with. A question that cannot be put is refused.
void http_server_transport::send_without_response(protocol::outgoing_message message) {
  auto text = std::move(message.text).joined();
  if (message.request.empty() || events_) return send_unrelated(std::move(text));
  const protocol::rpc_message parts{protocol::json_view{text}};
  if (parts.is_request())
    session_->receive(
        {protocol::frame::kind::message, protocol::unchecked_json(protocol::write_error(
                                             parts.id.text(), protocol::rpc_code::internal_error,
                                             "it has no stream open for the question"))});
}

void http_server_transport::send_unrelated(std::string text) {
  constexpr std::size_t most_missed = 16;
  constexpr std::size_t largest_missed = 1024;
  if (events_) return events_->send_event(std::move(text));
  if (modern || text.size() > largest_missed || std::ranges::count(missed_, text) > 0) return;
  if (missed_.size() == most_missed) missed_.erase(missed_.begin());
  missed_.push_back(std::move(text));
}

bool http_server_transport::congested() const {
  return (events_ && events_->unsent() > congestion_bytes) ||
         std::ranges::any_of(replies_, [](const auto& open) {
           return open.second->exchange->unsent() > congestion_bytes;
         });
}

/// Closing the response is how a modern client cancels. For a legacy one it may be an accident.
void http_server_transport::on_gone(const std::shared_ptr<reply_stream>& stream) {
  std::erase_if(replies_, [&](const auto& open) {
    if (open.second == stream) abandoned_requests_.insert(open.first);
    return open.second == stream;
  });
  if (modern) return close();
  note_activity();
}

void http_server_transport::note_activity() {
  if (ended_) return;
  const bool idle = replies_.empty() && !events_;
  idle_since_ = idle ? std::chrono::steady_clock::now() : protocol::never;
  const auto& settings = context_.settings;
  const auto idle_limit = modern ? milliseconds{parked_call_time} : settings.session_timeout;
  auto deadline = idle ? protocol::expiry(idle_since_, idle_limit) : protocol::never;
  if (idle && !abandoned_requests_.empty())
    deadline = std::min(deadline, protocol::expiry(idle_since_, settings.request_timeout));
  idle_deadline_.set(deadline, [this] { on_idle_deadline(); });
}

void http_server_transport::on_idle_deadline() {
  const auto self = shared_from_this();
  if (abandoned_requests_.empty()) return close();
  for (const auto& request : std::exchange(abandoned_requests_, {}))
    session_->receive(cancellation_of(request));
  idle_deadline_.set(protocol::expiry(idle_since_, context_.settings.session_timeout),
                     [this] { on_idle_deadline(); });
}

void http_server_transport::close() {
  const auto self = shared_from_this();
  if (std::exchange(ended_, true)) return;
  idle_deadline_.cancel();
  owner_.on_ending(*this);
  session_->close();
}

void http_server_transport::on_closed() {
  const auto self = shared_from_this();
  close();
  for (const auto& [request, stream] : std::exchange(replies_, {}))
    stream->exchange->respond(transports::plain_response(503, "the session has ended"));
  if (events_) std::exchange(events_, nullptr)->end_events();
  owner_.on_ended(*this);
}

}  // namespace troupe::serving
