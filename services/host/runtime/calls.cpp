// A call's way through the host: its outcome, its progress and its approvals.

#include "services/host/runtime/runtime.hpp"

namespace troupe::services {

template <class T>
pending<T> runtime::call(const scope_record& caller, std::string server,
                         protocol::call_request request, call_options options) {
  const auto ticket = endpoint_->next_ticket();
  auto op = std::make_shared<operation<T>>(continuations_);
  op->on_cancel = [weak = weak_from_this(), actor = caller.actor, ticket] {
    if (const auto self = weak.lock()) self->endpoint_->send(actor, actors::cancel_call{ticket});
  };
  request.wants_progress = static_cast<bool>(options.on_progress);
  if (request.wants_progress) {
    const std::lock_guard lock{mutex_};
    progress_[ticket] = std::make_shared<progress_forwarder>(std::make_shared<strand>(runner_),
                                                             std::move(options.on_progress));
  }
  const auto conclude = [this, op, ticket,
                         has_progress = request.wants_progress](result<json_text> answer) {
    auto outcome = answer ? result<T>{T{std::move(*answer)}} : answer.error();
    if (!has_progress) return op->complete(std::move(outcome));
    std::unique_lock lock{mutex_};
    const auto forwarder = std::move(progress_.extract(ticket).mapped());
    lock.unlock();
    forwarder->finish([op, outcome = std::move(outcome)] { op->complete(outcome); });
  };
  endpoint_->request<json_text>(caller.actor, ticket,
                                actors::call{ticket, std::move(server), std::move(request),
                                             options.timeout, caller.client->snapshot_revision},
                                conclude);
  return pending<T>{std::move(op)};
}

template pending<json_text> runtime::call(const scope_record&, std::string, protocol::call_request,
                                          call_options);
template pending<tool_result> runtime::call(const scope_record&, std::string,
                                            protocol::call_request, call_options);

void runtime::on(actors::call_progress& update) {
  std::unique_lock lock{mutex_};
  const auto found = progress_.find(update.ticket);
  if (found == progress_.end()) return;
  const auto forwarder = found->second;
  lock.unlock();
  forwarder->report(std::move(update.report));
}

void runtime::on(actors::approval_wanted& wanted) {
  std::unique_lock lock{mutex_};
  const auto found = scopes_by_id_.find(wanted.scope);
  if (found == scopes_by_id_.end()) return;
  const auto& asker = *found->second;
  auto hooks = std::make_shared<std::vector<approver>>();
  for (const auto& [owner, hook] : asker.approvers) hooks->push_back(hook);
  auto request = std::make_shared<approval_request>(
      approval_request{asker.name, std::move(wanted.tool), std::move(wanted.arguments)});
  auto actor = asker.actor;
  lock.unlock();
  request_approval(std::move(hooks), 0, std::move(request), {wanted.scope, wanted.ticket}, actor);
}

void runtime::request_approval(actors::shared<std::vector<approver>> hooks, std::size_t next,
                               actors::shared<approval_request> request,
                               responder_table<bool>::key asked, const actors::scope_actor& asker) {
  auto respond = approvals_->open(asked, [=, self = shared_from_this()](result<bool> verdict) {
    if (verdict && *verdict && next + 1 < hooks->size())
      self->request_approval(hooks, next + 1, request, asked, asker);
    else
      self->endpoint_->send(asker, actors::approval_given{asked.second, std::move(verdict)});
  });
  runner_->post(
      [hooks = std::move(hooks), next, request = std::move(request), respond = std::move(respond)] {
        if (!respond.withdrawn()) hooks->at(next)(*request, respond);
      });
}

void runtime::on(actors::approval_withdrawn& withdrawn) {
  approvals_->withdraw({withdrawn.scope, withdrawn.ticket}, {withdrawn.scope, withdrawn.ticket});
}

}  // namespace troupe::services
