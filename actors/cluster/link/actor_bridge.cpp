#include "actors/cluster/link/actor_bridge.hpp"

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>
#include <caf/default_attachable.hpp>
#include <caf/make_actor.hpp>
#include <caf/monitorable_actor.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>

#include "actors/runtime/messages.hpp"
#include "actors/runtime/support/actor.hpp"

namespace troupe::actors {
namespace {

/// A member that lets more pile up is dropped. Its servers' events are left out well before that.
constexpr std::size_t most_backlog = std::size_t{1} << 30;
constexpr std::size_t most_notices = std::size_t{16} << 20;

caf::message no_answer() {
  return caf::make_message(caf::make_error(caf::sec::request_receiver_down));
}

void bounce_request(const caf::strong_actor_ptr& asker, caf::message_id id) {
  if (asker && id.is_request()) asker->enqueue(nullptr, id.response_id(), no_answer(), nullptr);
}

/// Those that hold a server's credit are bounded by that.
bool is_dispensable(const caf::message& content) {
  return content.match_elements<notices>() && !content.get_as<notices>(0).credit.server;
}

}  // namespace

/// Stands for the other side's actor of that number, or with 0 is the observer.
class actor_bridge::proxy final : public caf::monitorable_actor {
 public:
  proxy(caf::actor_config& setup, std::weak_ptr<actor_bridge> bridge, std::int64_t number)
      : monitorable_actor(setup), bridge_(std::move(bridge)), number_(number) {}

  void enqueue(caf::mailbox_element_ptr mail, caf::execution_unit* /*context*/) override {
    const auto bridge = bridge_.lock();
    if (!bridge || !bridge->post([bridge, from = mail->sender, to = number_, id = mail->mid,
                                  content = mail->move_content_to_message()] {
          bridge->pass_on(from, to, id, content);
        }))
      bounce_request(mail->sender, mail->mid);
  }

 private:
  const std::weak_ptr<actor_bridge> bridge_;
  const std::int64_t number_;
};

void actor_bridge::start_offering(const caf::strong_actor_ptr& actor) {
  post([self = shared_from_this(), actor] { self->number_of(actor); });
  start();
}

void actor_bridge::start_asking(std::function<void(caf::strong_actor_ptr)> take) {
  // What the first task writes must wait for the line's handlers.
  run_([self = shared_from_this(), take = std::move(take)] {
    self->start();
    take(self->actor_of(1));
  });
}

void actor_bridge::start() {
  const auto self = shared_from_this();
  line_->start(
      {[self](std::string chunk) {
         self->post([self, chunk = std::move(chunk)] {
           if (!self->stream_.feed(chunk, [&](std::string_view bytes) { self->read(bytes); }))
             self->close();
           self->flush();
         });
       },
       [self] { self->close(); }});
}

void actor_bridge::close() {
  const std::lock_guard lock{mutex_};
  if (!std::exchange(closed_, true)) run_([self = shared_from_this()] { self->tear_down(); });
}

void actor_bridge::hold_until_delivered(std::shared_ptr<void> token) {
  post([self = shared_from_this(), token = std::move(token)] {
    self->tokens_.push_back(token);
    self->stream_.insist();
    self->flush();
  });
}

bool actor_bridge::post(std::function<void()> task) {
  const std::lock_guard lock{mutex_};
  if (!closed_) run_(std::move(task));
  return !closed_;
}

void actor_bridge::tear_down() {
  flush();
  line_->close();
  stream_ = {};
  tokens_.clear();
  for (const auto& [number, actor] : std::exchange(own_, {}))
    actor->get()->detach(caf::default_attachable::observe_token{observer_->address(),
                                                                caf::default_attachable::monitor});
  for (const auto& [number, stand_in] : std::exchange(proxies_, {}))
    end_proxy(stand_in, std::string{link_lost});
  for (const auto& [request, asker] : std::exchange(requests_, {}))
    bounce_request(asker, caf::make_message_id(request.second));
  observer_ = nullptr;
}

caf::strong_actor_ptr actor_bridge::make_proxy(std::int64_t number) {
  caf::actor_config setup;
  const logger_release on_return;
  return caf::make_actor<proxy, caf::strong_actor_ptr>(system().next_actor_id(), system().node(),
                                                       &system(), setup, weak_from_this(), number);
}

void actor_bridge::end_proxy(const caf::strong_actor_ptr& ended, const std::string& fault) {
  numbers_.erase(ended->id());
  static_cast<proxy*>(ended->get())
      ->cleanup(fault.empty() ? caf::error{} : caf::make_error(caf::sec::runtime_error, fault),
                nullptr);
}

std::int64_t actor_bridge::number_of(const caf::strong_actor_ptr& actor) {
  if (!actor) return 0;
  if (const auto known = numbers_.find(actor->id()); known != numbers_.end()) return known->second;
  if (!observer_) observer_ = make_proxy(0);
  own_.emplace(++last_number_, actor);
  numbers_.emplace(actor->id(), last_number_);
  actor->get()->attach(
      caf::default_attachable::make_monitor(actor->address(), observer_->address()));
  return last_number_;
}

caf::strong_actor_ptr actor_bridge::actor_of(std::int64_t number) {
  if (number <= 0) {
    const auto found = own_.find(-number);
    return found != own_.end() ? found->second : nullptr;
  }
  if (const auto known = proxies_.find(number); known != proxies_.end()) return known->second;
  auto made = proxies_[number] = make_proxy(number);
  numbers_.emplace(made->id(), -number);
  // The news of its end may have come first, in another lane.
  write(0, frame::inquiry, -number);
  return made;
}

void actor_bridge::exec_later(caf::resumable* job) {
  system().scheduler().enqueue(job);
}

void actor_bridge::pass_on(const caf::strong_actor_ptr& sender, std::int64_t receiver,
                           caf::message_id id, caf::message content) {
  if (content.match_elements<caf::down_msg>()) {
    if (receiver == 0) report_end(content.get_as<caf::down_msg>(0));
    return;
  }
  const auto from = number_of(sender);
  if (is_dispensable(content) && stream_.backlog(from) > most_notices) return;
  if (id.is_request()) requests_.emplace(std::pair{from, id.request_id().integer_value()}, sender);
  write(from, frame::message, -receiver, from, id.integer_value(), std::move(content));
}

void actor_bridge::report_end(const caf::down_msg& down) {
  const auto ended = numbers_.extract(down.source.id());
  if (ended.empty()) return;
  const auto number = ended.mapped();
  write(number, frame::ended, number, describe_fault(system(), down.reason));
  own_.erase(number);
  requests_.erase(requests_.lower_bound({number, 0}), requests_.lower_bound({number + 1, 0}));
}

template <class... Parts>
void actor_bridge::write(std::int64_t lane, frame kind, Parts... parts) {
  constexpr std::size_t usual_size = 512;
  std::vector<char> body;
  body.reserve(usual_size);
  caf::binary_serializer sink{this, body};
  if (sink(kind, parts...) || stream_.backlog() > most_backlog) return close();
  stream_.push(lane, std::move(body));
  // All that one turn of the actors has to say goes in one chunk.
  if (!std::exchange(flush_due_, true)) post([self = shared_from_this()] { self->flush(); });
}

void actor_bridge::flush() {
  flush_due_ = false;
  for (auto chunk = stream_.next_chunk(); !chunk.empty(); chunk = stream_.next_chunk())
    line_->send(std::move(chunk));
  if (stream_.is_delivered()) tokens_.clear();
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
    if (!own_.contains(-number)) write(-number, frame::ended, -number, fault);
  } else if (const auto ended = proxies_.extract(number)) {
    end_proxy(ended.mapped(), fault);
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
