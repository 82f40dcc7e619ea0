// Takes a call through the approval hooks of its scope.

#include "services/host/runtime/runtime.hpp"

namespace troupe::services {

/// One call on its way through the hooks. They are asked one after the other, outermost first.
struct runtime::approval {
  open_question_table::key asked;
  actors::scope_actor asker;
  approval_request request;
  std::vector<approver> hooks;
  /// The indexes of the hooks that have yet to agree. The next is the last.
  std::vector<std::size_t> due;
  std::size_t first_unasked = 0;

  void ask_all_before(std::size_t index) {
    while (index > 0) due.push_back(--index);
  }
};

void runtime::on(actors::approval_wanted& wanted) {
  std::unique_lock lock{mutex_};
  const auto found = scopes_by_id_.find(wanted.scope);
  if (found == scopes_by_id_.end()) return;
  const auto& asker = *found->second;
  const auto needed = std::make_shared<approval>(
      approval{{wanted.scope, wanted.ticket},
               asker.actor,
               {asker.name, std::move(wanted.tool), std::move(wanted.arguments),
                std::move(wanted.call_id)}});
  for (const auto& [owner, hook] : asker.approvers) needed->hooks.push_back(hook);
  lock.unlock();
  needed->ask_all_before(needed->hooks.size());
  if (!needed->due.empty()) ask_next_hook(needed);
}

void runtime::ask_next_hook(const std::shared_ptr<approval>& needed) {
  const auto index = needed->due.back();
  needed->due.pop_back();
  // The hook may set this on any thread, also after it has answered.
  const auto changed = std::make_shared<std::atomic<actors::shared<json_text>>>();
  auto request = needed->request;
  request.change_arguments = [changed](const json& arguments) {
    // If writing them out throws, the call must not run with the old ones.
    *changed = std::make_shared<const json_text>();
    *changed = std::make_shared<const json_text>(json_text::from(arguments));
  };
  const auto on_verdict = [self = shared_from_this(), needed, index,
                           changed](result<bool> verdict) {
    auto& arguments = needed->request.arguments;
    if (const auto given = changed->load(); given && verdict && *verdict) {
      // Every hook must have agreed to exactly the arguments that are sent.
      if (!protocol::json_view{*given}.is_object())
        verdict = error{errc::usage, "the changed arguments are not a JSON object"};
      else if (index >= needed->first_unasked && std::exchange(arguments, *given) != *given)
        needed->ask_all_before(index);
      else if (*given != arguments)
        verdict = error{errc::denied, "two approval hooks want different arguments"};
    }
    needed->first_unasked = std::max(needed->first_unasked, index + 1);
    if (verdict && *verdict && !needed->due.empty()) return self->ask_next_hook(needed);
    self->send(needed->asker,
               actors::approval_given{needed->asked.second, std::move(verdict), arguments});
  };
  runner_->post([needed, index, request = std::move(request),
                 respond = approvals_->open<bool>(needed->asked, on_verdict)] {
    if (!respond.withdrawn()) needed->hooks.at(index)(request, respond);
  });
}

void runtime::on(actors::approval_withdrawn& withdrawn) {
  approvals_->withdraw({withdrawn.scope, withdrawn.ticket}, {withdrawn.scope, withdrawn.ticket});
}

}  // namespace troupe::services
