#include "actors/caf/proxy_directory.hpp"

#include <caf/default_attachable.hpp>
#include <caf/make_actor.hpp>
#include <caf/monitorable_actor.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>

#include "actors/caf/actor.hpp"

namespace troupe::actors {

/// Stands for the other side's actor of that number, or with 0 is the observer.
class proxy_directory::proxy final : public caf::monitorable_actor {
 public:
  proxy(caf::actor_config& setup, std::weak_ptr<proxy_directory> owner, std::int64_t number)
      : monitorable_actor(setup), owner_(std::move(owner)), number_(number) {}

  void enqueue(caf::mailbox_element_ptr mail, caf::execution_unit* /*context*/) override {
    const auto owner = owner_.lock();
    if (!owner || !owner->post([home = owner.get(), from = mail->sender, to = number_,
                                id = mail->mid, content = mail->move_content_to_message()] {
          if (!content.match_elements<caf::down_msg>())
            home->pass_on(from, to, id, content);
          else if (to == 0)
            home->on_down(content.get_as<caf::down_msg>(0));
        }))
      bounce_request(mail->sender, mail->mid);
  }

 private:
  const std::weak_ptr<proxy_directory> owner_;
  const std::int64_t number_;
};

void proxy_directory::close() {
  gate_.close([self = shared_from_this()] { self->tear_down(); });
}

std::int64_t proxy_directory::number_of(const caf::strong_actor_ptr& actor) {
  if (!actor) return 0;
  if (const auto known = numbers_.find(actor->id()); known != numbers_.end()) return known->second;
  if (!observer_) observer_ = make_proxy(0);
  own_.emplace(++last_number_, actor);
  numbers_.emplace(actor->id(), last_number_);
  actor->get()->attach(
      caf::default_attachable::make_monitor(actor->address(), observer_->address()));
  return last_number_;
}

caf::strong_actor_ptr proxy_directory::actor_of(std::int64_t number) {
  if (number <= 0) {
    const auto found = own_.find(-number);
    return found != own_.end() ? found->second : nullptr;
  }
  if (const auto known = proxies_.find(number); known != proxies_.end()) return known->second;
  auto made = proxies_[number] = make_proxy(number);
  numbers_.emplace(made->id(), -number);
  on_new_proxy(number);
  return made;
}

void proxy_directory::end_proxy(std::int64_t number, const std::string& fault) {
  const auto ended = proxies_.extract(number);
  if (!ended) return;
  numbers_.erase(ended.mapped()->id());
  static_cast<proxy*>(ended.mapped()->get())
      ->cleanup(fault.empty() ? caf::error{} : caf::make_error(caf::sec::runtime_error, fault),
                nullptr);
}

void proxy_directory::end_all(const std::string& fault) {
  // This side's actors outlive any number of connections.
  for (const auto& [number, actor] : std::exchange(own_, {}))
    actor->get()->detach(caf::default_attachable::observe_token{observer_->address(),
                                                                caf::default_attachable::monitor});
  while (!proxies_.empty()) end_proxy(proxies_.begin()->first, fault);
  observer_ = nullptr;
}

void proxy_directory::bounce_request(const caf::strong_actor_ptr& asker, caf::message_id id) {
  if (asker && id.is_request())
    asker->enqueue(nullptr, id.response_id(),
                   caf::make_message(caf::make_error(caf::sec::request_receiver_down)), nullptr);
}

void proxy_directory::exec_later(caf::resumable* job) {
  system().scheduler().enqueue(job);
}

caf::strong_actor_ptr proxy_directory::make_proxy(std::int64_t number) {
  caf::actor_config setup;
  const logger_guard on_return;
  return caf::make_actor<proxy, caf::strong_actor_ptr>(system().next_actor_id(), system().node(),
                                                       &system(), setup, weak_from_this(), number);
}

void proxy_directory::on_down(const caf::down_msg& down) {
  const auto ended = numbers_.extract(down.source.id());
  if (!ended) return;
  report_end(ended.mapped(), describe_fault(system(), down.reason));
  own_.erase(ended.mapped());
}

}  // namespace troupe::actors
