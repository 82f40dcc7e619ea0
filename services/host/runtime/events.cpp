// Hands the actors' events and the servers' questions to the host's callbacks.

#include "services/host/runtime/runtime.hpp"

namespace troupe::services {
namespace {

/// The callback behind one `subscription`.
struct event_listener {
  std::shared_ptr<strand> callbacks;
  /// Is held while the callback runs, so that a host's thread which ends the subscription waits for
  /// it. The callback may end its own subscription.
  std::recursive_mutex mutex;
  std::shared_ptr<event_callback> callback;

  void deliver(const actors::event& happened) {
    const std::lock_guard lock{mutex};
    if (const auto kept = callback) invoke_callback([&] { (*kept)(happened); });
  }

  void end() {
    const std::lock_guard lock{mutex};
    callback = nullptr;
  }
};

/// Calls one of the host's handlers with a question, unless that has been withdrawn by then.
template <class Question, class T>
void post_question(callback_runner& runner,
                   const std::function<void(const Question&, responder<T>)>& handler,
                   Question asked, responder<T> respond) {
  // A shared server is told of every capability, whether or not this host has a handler for it.
  if (!handler) return respond(error{errc::denied, "this client takes no such request"});
  runner.post([handler, asked = std::move(asked), respond = std::move(respond)] {
    if (!respond.withdrawn()) handler(asked, respond);
  });
}

}  // namespace

subscription runtime::subscribe(std::uint8_t topic, event_callback callback, log_level level,
                                std::optional<resource_update> resource) {
  const auto listener = std::make_shared<event_listener>();
  listener->callbacks = continuations_->make_sibling();
  listener->callback = std::make_shared<event_callback>(std::move(callback));
  const auto on_batch = [weak = std::weak_ptr{listener}, out = endpoint_,
                         source = events()](actors::events_arrived& batch) {
    const auto target = weak.lock();
    if (!target) return;
    target->callbacks->post([target, out, source, arrived = std::move(batch)] {
      for (const auto& happened : arrived.events) target->deliver(happened);
      out->send(source, actors::events_handled{arrived.id});
    });
  };
  const auto id = next_ticket();
  const auto receiver =
      actors::mailboxless_endpoint::open<actors::events_arrived>(system_, on_batch);
  send(events(),
       actors::subscribe{id, topic, receiver->address<actors::host_actor>(), level, resource});
  const auto follower = resource ? host_client_->catalog : actors::catalog_actor{};
  if (resource) send(follower, actors::follow_resource{id, *resource});
  const auto unsubscribe = [listener, out = endpoint_, source = events(), follower, resource,
                            id](void*) {
    if (resource) out->send(follower, actors::unfollow_resource{id, resource->server});
    out->send(source, actors::unsubscribe{id});
    listener->end();
  };
  return subscription{std::shared_ptr<void>{listener.get(), unsubscribe}};
}

void runtime::warn(std::string text) {
  send(events(), actors::publish{{log_record{log_level::warning, {}, std::move(text)}}});
}

void runtime::on(actors::question_asked& asked) {
  const open_question_table::key key{asked.slot, asked.id};
  const auto reply = [out = endpoint_, asker = asked.asker,
                      id = asked.id](result<json_text> answer) {
    if (answer && !protocol::json_view{*answer}.is_object())
      answer = error{errc::usage, "the host's answer is not a JSON object"};
    out->send(asker, actors::question_answered{id, std::move(answer)});
  };
  if (asked.method != protocol::auth_challenge_method)
    return post_question(
        *runner_, asked.method == "elicitation/create" ? options_.on_elicit : options_.on_sample,
        std::move(asked.content), questions_->open<json_text>(key, reply));

  // An auth challenge travels as a question whose `params` are the challenge as a JSON string.
  const auto& [server, params, call_id] = asked.content;
  auth_challenge challenge{server, protocol::json_view{params}.string().value_or("")};
  if (options_.renew_entry) return ask_for_entry(asked, std::move(challenge));
  post_question(*runner_, options_.on_auth_challenge, std::move(challenge),
                questions_->open<void>(key, [reply](const result<void>& met) {
                  reply(met ? result<json_text>{protocol::unchecked_json("{}")} : met.error());
                }));
}

void runtime::ask_for_entry(const actors::question_asked& asked, auth_challenge challenge) {
  const auto reply = [out = endpoint_, owner = workspace(), server = challenge.server,
                      asker = asked.asker, id = asked.id](result<server_config> entry) {
    if (!entry) return out->send(asker, actors::question_answered{id, entry.error()});
    out->send(owner, actors::replace_entry{server, std::move(*entry), asker, id});
  };
  const auto ask_host = [self = shared_from_this(), challenge,
                         respond = questions_->open<server_config>({asked.slot, asked.id}, reply)](
                            result<server_details> known) {
    if (!known) return respond(known.error());
    post_question(
        *self->runner_, self->options_.renew_entry,
        auth_challenge{challenge.server, challenge.www_authenticate, std::move(known->config)},
        respond);
  };
  request<server_details>(workspace(), actors::describe_server{std::move(challenge.server)},
                          ask_host);
}

void runtime::on(actors::question_withdrawn& withdrawn) {
  questions_->withdraw({withdrawn.slot, withdrawn.id},
                       {withdrawn.slot, withdrawn.id != 0 ? withdrawn.id : UINT64_MAX});
}

}  // namespace troupe::services
