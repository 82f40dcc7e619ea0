#include "actors/caf/remote_actor_bridge.hpp"

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>
#include <caf/default_attachable.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>

#include "actors/caf/actor.hpp"
#include "actors/caf/mailboxless_actor.hpp"

namespace troupe::actors {
namespace {

/// The exported actor is the first to get a number.
constexpr std::int64_t exported_number = 1;
/// The observer is made like a proxy, with a number that no actor has.
constexpr std::int64_t observer_number = 0;
constexpr std::size_t max_droppable_backlog = std::size_t{16} << 20;

/// Answers a request with an error, and does nothing for any other message.
void bounce_request(const caf::strong_actor_ptr& requester, caf::message_id id) {
  if (requester && id.is_request())
    requester->enqueue(nullptr, id.response_id(),
                       caf::make_message(caf::make_error(caf::sec::request_receiver_down)),
                       nullptr);
}

void end_with_fault(const caf::strong_actor_ptr& proxy, const std::string& fault) {
  mailboxless_actor::end(
      proxy, fault.empty() ? caf::error{} : caf::make_error(caf::sec::runtime_error, fault));
}

}  // namespace

remote_actor_bridge::remote_actor_bridge(caf::actor_system& home, transports::serial_executor run,
                                         std::shared_ptr<frame_channel> channel, options rules)
    : actor_id_map(&home),
      gate_(std::move(run)),
      channel_(std::move(channel)),
      options_(std::move(rules)) {}

template <class Task>
bool remote_actor_bridge::post(Task task) {
  return gate_.post([self = shared_from_this(), task = std::move(task)] { task(); });
}

// -- start and end --------------------------------------------------------------------------------

void remote_actor_bridge::export_actor(const caf::strong_actor_ptr& actor) {
  post([this, actor] { number_of(actor); });
  start_channel();
}

caf::strong_actor_ptr remote_actor_bridge::import_actor() {
  auto proxy = make_proxy(exported_number);
  if (!post([this, proxy] { add_proxy(exported_number, proxy); }))
    end_with_fault(proxy, options_.lost_fault);
  start_channel();
  return proxy;
}

void remote_actor_bridge::start_channel() {
  const auto self = shared_from_this();
  channel_->start({[self](std::function<void()> task) { self->post(std::move(task)); },
                   [self](std::string_view frame) { self->read(frame); },
                   [self] { self->close(); }});
}

void remote_actor_bridge::close() {
  gate_.close([self = shared_from_this()] { self->tear_down(); });
}

void remote_actor_bridge::tear_down() {
  channel_->close();
  // Local actors outlive any number of connections, whose monitors must not pile up on them.
  for (const auto& [number, actor] : std::exchange(local_actors_, {}))
    actor->get()->detach(caf::default_attachable::observe_token{observer_->address(),
                                                                caf::default_attachable::monitor});
  observer_ = nullptr;
  while (!proxies_.empty()) end_proxy(proxies_.begin()->first, options_.lost_fault);
  for (const auto& [request, requester] : std::exchange(open_requests_, {}))
    bounce_request(requester, caf::make_message_id(request.second));
}

// -- numbers and proxies --------------------------------------------------------------------------

auto remote_actor_bridge::number_of(const caf::strong_actor_ptr& actor) -> actor_number {
  if (!actor) return 0;
  if (const auto known = numbers_.find(actor->id()); known != numbers_.end()) return known->second;
  if (!observer_) observer_ = make_proxy(observer_number);
  local_actors_.emplace(++last_number_, actor);
  numbers_.emplace(actor->id(), last_number_);
  actor->get()->attach(
      caf::default_attachable::make_monitor(actor->address(), observer_->address()));
  return last_number_;
}

caf::strong_actor_ptr remote_actor_bridge::actor_of(actor_number number) {
  if (number <= 0) {
    const auto found = local_actors_.find(-number);
    return found != local_actors_.end() ? found->second : nullptr;
  }
  if (const auto known = proxies_.find(number); known != proxies_.end()) return known->second;
  auto proxy = make_proxy(number);
  add_proxy(number, proxy);
  // The actor's `ended` may have overtaken the frame that names it, in another stream.
  write(0, frame_kind::inquiry, -number);
  return proxy;
}

void remote_actor_bridge::exec_later(caf::resumable* job) {
  system().scheduler().enqueue(job);
}

caf::strong_actor_ptr remote_actor_bridge::make_proxy(actor_number number) {
  const caf_logger_guard on_return;
  return mailboxless_actor::make(
      system(), [owner = weak_from_this(), number](caf::mailbox_element& mail) {
        const auto bridge = owner.lock();
        const bool is_open =
            bridge && bridge->post([self = bridge.get(), sender = mail.sender, number,
                                    id = mail.mid, content = mail.move_content_to_message()] {
              if (!content.match_elements<caf::down_msg>())
                self->forward(sender, number, id, content);
              else if (number == observer_number)
                self->report_end(content.get_as<caf::down_msg>(0));
            });
        if (!is_open) bounce_request(mail.sender, mail.mid);
      });
}

void remote_actor_bridge::add_proxy(actor_number number, const caf::strong_actor_ptr& proxy) {
  proxies_.emplace(number, proxy);
  numbers_.emplace(proxy->id(), -number);
}

void remote_actor_bridge::end_proxy(actor_number number, const std::string& fault) {
  const auto ended = proxies_.extract(number);
  if (!ended) return;
  numbers_.erase(ended.mapped()->id());
  end_with_fault(ended.mapped(), fault);
}

// -- sending: each local actor has a stream of its own --------------------------------------------

void remote_actor_bridge::forward(const caf::strong_actor_ptr& sender, actor_number receiver,
                                  caf::message_id id, const caf::message& content) {
  const auto from = number_of(sender);
  if (options_.is_droppable != nullptr && options_.is_droppable(content) &&
      channel_->backlog(from) > max_droppable_backlog)
    return;
  if (id.is_request())
    open_requests_.emplace(std::pair{from, id.request_id().integer_value()}, sender);
  write(from, frame_kind::message, -receiver, from, id.integer_value(), content);
}

void remote_actor_bridge::report_end(const caf::down_msg& down) {
  const auto ended = numbers_.extract(down.source.id());
  if (!ended) return;
  const auto number = ended.mapped();
  write(number, frame_kind::ended, number, describe_fault(system(), down.reason));
  local_actors_.erase(number);
  open_requests_.erase(open_requests_.lower_bound({number, 0}),
                       open_requests_.lower_bound({number + 1, 0}));
}

template <class... Parts>
void remote_actor_bridge::write(frame_channel::stream_id stream, frame_kind kind, Parts... parts) {
  constexpr std::size_t usual_size = 512;
  std::vector<char> frame;
  frame.reserve(usual_size);
  caf::binary_serializer sink{this, frame};
  if (sink(kind, parts...)) return close();
  channel_->send(stream, std::move(frame));
}

// -- receiving ------------------------------------------------------------------------------------

void remote_actor_bridge::read(std::string_view frame) {
  caf::binary_deserializer source{this, frame.data(), frame.size()};
  frame_kind kind{};
  actor_number number = 0;
  std::string fault;
  if (source(kind, number) || (kind == frame_kind::ended && source(fault))) return close();
  if (kind == frame_kind::message) {
    if (!deliver(number, source)) close();
  } else if (kind == frame_kind::inquiry) {
    if (!local_actors_.contains(-number)) write(-number, frame_kind::ended, -number, fault);
  } else {
    end_proxy(number, fault);
  }
}

/// Returns false if the frame is malformed.
bool remote_actor_bridge::deliver(actor_number receiver, caf::deserializer& source) {
  actor_number sender = 0;
  std::uint64_t id_value = 0;
  caf::message content;
  if (source(sender, id_value, content)) return false;
  const auto id = caf::make_message_id(id_value);
  if (id.is_response()) open_requests_.erase({-receiver, id.request_id().integer_value()});
  if (const auto target = actor_of(receiver))
    target->enqueue(actor_of(sender), id, std::move(content), nullptr);
  else if (id.is_request())
    bounce_request(actor_of(sender), id);
  return true;
}

}  // namespace troupe::actors
