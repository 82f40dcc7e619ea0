#include "api/sharing/actor_link.hpp"

#include <cstring>

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>
#include <caf/default_attachable.hpp>
#include <caf/make_actor.hpp>
#include <caf/monitorable_actor.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>

#include "actors/runtime/messages.hpp"
#include "actors/runtime/support/actor.hpp"

namespace troupe::api {
namespace {

/// A peer that lets more pile up is dropped. Its servers' events are left out well before that.
constexpr std::size_t link_bytes = std::size_t{1} << 30;
constexpr std::size_t event_bytes = std::size_t{16} << 20;

using frame_length = std::uint64_t;

}  // namespace

/// Stands for the other side's actor of that number, or with 0 is the observer.
class actor_link::proxy final : public caf::monitorable_actor {
 public:
  proxy(caf::actor_config& setup, std::weak_ptr<actor_link> link, std::int64_t number)
      : monitorable_actor(setup), link_(std::move(link)), number_(number) {}

  void enqueue(caf::mailbox_element_ptr mail, caf::execution_unit* /*context*/) override {
    if (const auto link = link_.lock())
      link->post([link, from = mail->sender, to = number_,
                  content = mail->move_content_to_message()] { link->pass_on(from, to, content); });
  }

 private:
  const std::weak_ptr<actor_link> link_;
  const std::int64_t number_;
};

void actor_link::start(transports::unique_fd socket) {
  post([self = shared_from_this(),
        fd = std::make_shared<transports::unique_fd>(std::move(socket))] {
    self->socket_ = transports::stream::open(
        self->io_, std::move(*fd), link_bytes,
        {[self](std::string_view bytes) { return self->read(bytes); }, [self] { self->close(); }});
    if (!self->socket_) self->close();
  });
}

void actor_link::close() {
  const std::lock_guard lock{mutex_};
  if (!std::exchange(closed_, true)) io_.post([self = shared_from_this()] { self->tear_down(); });
}

void actor_link::post(std::function<void()> task) {
  const std::lock_guard lock{mutex_};
  if (!closed_) io_.post(std::move(task));
}

void actor_link::tear_down() {
  if (socket_) std::exchange(socket_, nullptr)->close();
  // The supervisor and its servers outlive any number of links.
  for (const auto& [number, actor] : std::exchange(own_, {}))
    actor->get()->detach(caf::default_attachable::observe_token{observer_->address(),
                                                                caf::default_attachable::monitor});
  for (const auto& [number, stand_in] : std::exchange(proxies_, {}))
    end_proxy(stand_in, "the daemon has stopped");
  observer_ = nullptr;
}

caf::strong_actor_ptr actor_link::make_proxy(std::int64_t number) {
  caf::actor_config setup;
  const actors::logger_release on_return;
  return caf::make_actor<proxy, caf::strong_actor_ptr>(system().next_actor_id(), system().node(),
                                                       &system(), setup, weak_from_this(), number);
}

void actor_link::end_proxy(const caf::strong_actor_ptr& ended, const std::string& fault) {
  numbers_.erase(ended->id());
  static_cast<proxy*>(ended->get())
      ->cleanup(fault.empty() ? caf::error{} : caf::make_error(caf::sec::runtime_error, fault),
                nullptr);
}

std::int64_t actor_link::number_of(const caf::strong_actor_ptr& actor) {
  if (!actor) return 0;
  if (const auto known = numbers_.find(actor->id()); known != numbers_.end()) return known->second;
  if (!observer_) observer_ = make_proxy(0);
  own_.emplace(++last_number_, actor);
  numbers_.emplace(actor->id(), last_number_);
  actor->get()->attach(
      caf::default_attachable::make_monitor(actor->address(), observer_->address()));
  return last_number_;
}

caf::strong_actor_ptr actor_link::actor_of(std::int64_t number) {
  if (number <= 0) {
    const auto found = own_.find(-number);
    return found != own_.end() ? found->second : nullptr;
  }
  auto& stand_in = proxies_[number];
  if (!stand_in) numbers_.emplace((stand_in = make_proxy(number))->id(), -number);
  return stand_in;
}

void actor_link::exec_later(caf::resumable* job) {
  system().scheduler().enqueue(job);
}

void actor_link::pass_on(const caf::strong_actor_ptr& sender, std::int64_t receiver,
                         caf::message content) {
  if (!socket_) return;
  if (content.match_elements<caf::down_msg>()) {
    if (receiver == 0) report_end(content.get_as<caf::down_msg>(0));
  } else if (socket_->unwritten() < event_bytes || !content.match_elements<actors::notices>()) {
    write(number_of(sender), -receiver, content);
  }
}

void actor_link::report_end(const caf::down_msg& down) {
  const auto ended = numbers_.extract(down.source.id());
  if (ended.empty()) return;
  auto fault = actors::describe_fault(system(), down.reason);
  write(ended.mapped(), 0, fault);
  own_.erase(ended.mapped());
}

template <class Content>
void actor_link::write(std::int64_t sender, std::int64_t receiver, Content& content) {
  std::vector<char> body;
  caf::binary_serializer sink{this, body};
  if (sink(sender, receiver, content)) return close();
  const frame_length length = body.size();
  std::string frame(reinterpret_cast<const char*>(&length), sizeof length);
  socket_->write(std::move(frame.append(body.data(), body.size())));
}

std::size_t actor_link::read(std::string_view bytes) {
  frame_length length = 0;
  if (bytes.size() < sizeof length) return 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  if (bytes.size() - sizeof length < length) return 0;

  caf::binary_deserializer source{this, bytes.data() + sizeof length, length};
  std::int64_t sender = 0;
  std::int64_t receiver = 0;
  std::string fault;
  caf::message content;
  if (source(sender, receiver) || (receiver == 0 ? source(fault) : source(content))) {
    socket_->close();
    close();
  } else if (receiver == 0) {
    if (const auto ended = proxies_.extract(sender)) end_proxy(ended.mapped(), fault);
  } else if (const auto target = actor_of(receiver)) {
    target->enqueue(actor_of(sender), caf::make_message_id(), std::move(content), nullptr);
  }
  return sizeof length + length;
}

}  // namespace troupe::api
