#include "actors/cluster/link/actor_bridge.hpp"

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>

#include "actors/caf/actor.hpp"
#include "actors/runtime/messages.hpp"

namespace troupe::actors {
namespace {

/// Those that hold a server's credit are bounded by that.
bool is_droppable(const caf::message& content) {
  return content.match_elements<server_events>() && !content.get_as<server_events>(0).credit.server;
}

}  // namespace

void actor_bridge::start_offering(const caf::strong_actor_ptr& actor) {
  post([this, actor] { number_of(actor); });
  start();
}

void actor_bridge::start_asking(std::function<void(caf::strong_actor_ptr)> take) {
  // What the first task writes must wait for the line's handlers.
  post([this, take = std::move(take)] {
    start();
    take(actor_of(1));
  });
}

void actor_bridge::start() {
  const auto self = shared_from_this();
  channel_->start({[this, self](std::string chunk) {
                     post([this, chunk = std::move(chunk)] {
                       if (!multiplexer_.feed(chunk, [&](std::string_view bytes) { read(bytes); }))
                         close();
                       flush();
                     });
                   },
                   [self] { self->close(); }});
}

void actor_bridge::hold_until_delivered(std::shared_ptr<void> token) {
  post([this, token = std::move(token)] {
    tokens_.push_back(token);
    multiplexer_.request_acks();
    flush();
  });
}

void actor_bridge::tear_down() {
  flush();
  channel_->close();
  multiplexer_ = {};
  tokens_.clear();
  end_all(std::string{link_lost});
  for (const auto& [request, asker] : std::exchange(requests_, {}))
    bounce_request(asker, caf::make_message_id(request.second));
}

void actor_bridge::on_new_proxy(std::int64_t number) {
  // The news of its end may have come first, in another lane.
  write(0, frame::inquiry, -number);
}

void actor_bridge::pass_on(const caf::strong_actor_ptr& sender, std::int64_t receiver,
                           caf::message_id id, caf::message content) {
  const auto from = number_of(sender);
  if (is_droppable(content) && multiplexer_.backlog(from) > max_event_backlog) return;
  if (id.is_request()) requests_.emplace(std::pair{from, id.request_id().integer_value()}, sender);
  write(from, frame::message, -receiver, from, id.integer_value(), std::move(content));
}

void actor_bridge::report_end(std::int64_t number, std::string fault) {
  write(number, frame::ended, number, std::move(fault));
  requests_.erase(requests_.lower_bound({number, 0}), requests_.lower_bound({number + 1, 0}));
}

template <class... Parts>
void actor_bridge::write(std::int64_t stream, frame kind, Parts... parts) {
  constexpr std::size_t usual_size = 512;
  std::vector<char> body;
  body.reserve(usual_size);
  caf::binary_serializer sink{this, body};
  if (sink(kind, parts...) || multiplexer_.backlog() > max_backlog) return close();
  multiplexer_.push(stream, std::move(body));
  // All that one turn of the actors has to say goes in one chunk.
  if (!std::exchange(flush_due_, true)) post([this] { flush(); });
}

void actor_bridge::flush() {
  flush_due_ = false;
  for (auto chunk = multiplexer_.next_chunk(); !chunk.empty(); chunk = multiplexer_.next_chunk())
    channel_->send(std::move(chunk));
  if (multiplexer_.is_delivered()) tokens_.clear();
}

void actor_bridge::read(std::string_view bytes) {
  caf::binary_deserializer source{this, bytes.data(), bytes.size()};
  frame kind{};
  std::int64_t number = 0;
  std::string fault;
  if (source(kind, number) || (kind == frame::ended && source(fault))) return close();
  if (kind == frame::message) {
    if (!deliver(number, source)) close();
  } else if (kind == frame::inquiry) {
    if (!is_running(-number)) write(-number, frame::ended, -number, fault);
  } else {
    end_proxy(number, fault);
  }
}

bool actor_bridge::deliver(std::int64_t receiver, caf::deserializer& source) {
  std::int64_t sender = 0;
  std::uint64_t id_value = 0;
  caf::message content;
  if (source(sender, id_value, content)) return false;
  const auto id = caf::make_message_id(id_value);
  if (id.is_response()) requests_.erase({-receiver, id.request_id().integer_value()});
  if (const auto target = actor_of(receiver))
    target->enqueue(actor_of(sender), id, std::move(content), nullptr);
  else
    bounce_request(actor_of(sender), id);
  return true;
}

}  // namespace troupe::actors
