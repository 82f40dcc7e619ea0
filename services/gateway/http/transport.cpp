#include "services/gateway/http/transport.hpp"

#include <algorithm>

#include "protocol/gateway/request_headers.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/wire/cancellation.hpp"
#include "services/gateway/http/session_table.hpp"

namespace troupe::serving {
namespace {

/// Cancels the request with that `id_key`, as if the client had done so.
protocol::incoming_message cancellation_of(const std::string& request) {
  return protocol::incoming_message{protocol::cancellation_frame(
      request.starts_with('"') ? protocol::json_string(request.substr(1)) : request)};
}

}  // namespace

http_server_transport::http_server_transport(gateway_context& context, http_session_table& table,
                                             authenticator::holder who, std::string only_server,
                                             bool is_modern)
    : holder(std::move(who)),
      server(std::move(only_server)),
      modern(is_modern),
      context_(context),
      table_(table),
      idle_deadline_(context.io) {}

void http_server_transport::start(session_factory& factory, json_text capabilities) {
  session_ = factory.open({holder, server, modern, std::move(capabilities)}, weak_from_this());
}

void http_server_transport::receive(std::span<const protocol::incoming_message> messages,
                                    const post_ptr& post, tool_match tool) {
  const auto self = shared_from_this();
  origin_ = std::move(post->origin);
  for (const auto& message : messages) {
    if (!message.rpc.is_request()) continue;
    posts_[protocol::id_key(message.rpc.id)] = post;
    post->is_batch = ++post->unanswered > 1;
  }
  if (post->unanswered == 0)
    post->response->respond({202});
  else
    post->response->on_gone = [this, gone = post.get()] { on_gone(*gone); };
  note_activity();
  for (const auto& message : messages) session_->receive(message, std::exchange(tool, {}));
}

void http_server_transport::open_events(const response_ptr& response) {
  // The newer stream wins, because the older one may lead to a client that has silently gone.
  if (const auto older = std::exchange(events_, response)) older->end_events();
  response->begin_events();
  response->on_gone = [weak = weak_from_this()] {
    if (const auto self = weak.lock()) {
      self->events_ = nullptr;
      self->note_activity();
    }
  };
  for (auto& text : std::exchange(missed_, {})) response->send_event(std::move(text));
  note_activity();
}

void http_server_transport::end_streams() {
  if (modern && session_->is_listening()) return close();
  if (!events_) return;
  events_->on_gone = nullptr;
  std::exchange(events_, nullptr)->end_events();
  note_activity();
}

void http_server_transport::deliver(protocol::outgoing_message&& message) {
  const auto found = posts_.find(message.request);
  if (!message.ends_request) {
    const auto response = found != posts_.end() ? found->second->response : nullptr;
    return response && response->may_stream ? response->send_event(std::move(message.text))
                                            : send_without_response(std::move(message));
  }
  if (found == posts_.end()) return;
  auto post = std::move(posts_.extract(found).mapped());
  if (!post->response) return note_activity();
  auto state = std::move(message.request_state);
  finish_request(*post, std::move(message));
  if (modern && state.empty()) return close();
  if (modern) {
    parked_posts_.push_back(std::move(post));
    table_.park(*this, std::move(state));
  }
  note_activity();
}

void http_server_transport::finish_request(open_post& post, protocol::outgoing_message message) {
  const auto response = post.response;
  if (!post.is_batch && !response->streaming() && !message.text.empty())
    return response->respond({modern ? protocol::modern_status(message.error_code) : 200,
                              "application/json", std::move(message.text)});
  if (!message.text.empty()) response->send_event(std::move(message.text));
  if (--post.unanswered == 0) response->end_events();
}

/// Sends a message whose request has no response that can carry it. If the message is a question
/// and there is no other stream either, the question is refused.
void http_server_transport::send_without_response(protocol::outgoing_message message) {
  auto text = std::move(message.text).joined();
  if (message.request.empty() || events_) return send_unrelated(std::move(text));
  const protocol::rpc_message parts{protocol::json_view{text}};
  if (!parts.is_request()) return;
  auto refusal = protocol::write_error(parts.id.text(), protocol::rpc_code::internal_error,
                                       "it has no stream open for the question");
  session_->receive(protocol::incoming_message{protocol::unchecked_json(std::move(refusal))}, {});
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
         std::ranges::any_of(posts_, [](const auto& open) {
           return open.second->response && open.second->response->unsent() > congestion_bytes;
         });
}

/// A modern client cancels by closing the response. For a legacy client it may be an accident, so
/// its requests go on until the session has been idle for `request_timeout`.
void http_server_transport::on_gone(open_post& post) {
  post.response = nullptr;
  modern ? close() : note_activity();
}

void http_server_transport::note_activity() {
  if (ended_) return;
  const bool idle = !events_ && std::ranges::none_of(posts_, [](const auto& open) {
    return open.second->response != nullptr;
  });
  idle_since_ = idle ? std::chrono::steady_clock::now() : protocol::never;
  const auto& settings = context_.settings;
  const auto idle_limit = modern ? milliseconds{parked_call_time} : settings.session_timeout;
  auto deadline = idle ? protocol::expiry(idle_since_, idle_limit) : protocol::never;
  if (idle && !posts_.empty())
    deadline = std::min(deadline, protocol::expiry(idle_since_, settings.request_timeout));
  idle_deadline_.set(deadline, [this] { on_idle_deadline(); });
}

void http_server_transport::on_idle_deadline() {
  const auto self = shared_from_this();
  if (posts_.empty()) return close();
  for (const auto& [request, post] : std::exchange(posts_, {}))
    session_->receive(cancellation_of(request), {});
  idle_deadline_.set(protocol::expiry(idle_since_, context_.settings.session_timeout),
                     [this] { on_idle_deadline(); });
}

void http_server_transport::close() {
  const auto self = shared_from_this();
  if (std::exchange(ended_, true)) return;
  idle_deadline_.cancel();
  table_.forget_key(*this);
  session_->close();
}

void http_server_transport::on_closed() {
  const auto self = shared_from_this();
  close();
  for (const auto& [request, post] : std::exchange(posts_, {}))
    if (post->response)
      post->response->respond(transports::plain_response(503, "the session has ended"));
  if (events_) std::exchange(events_, nullptr)->end_events();
  table_.remove(*this);
}

}  // namespace troupe::serving
