#include "services/host/async/open_question_table.hpp"

namespace troupe::services {

auto open_question_table::add(key asked, std::shared_ptr<void> send)
    -> std::shared_ptr<question_state> {
  auto state = std::make_shared<question_state>();
  state->asked = asked;
  state->send = std::move(send);
  const std::lock_guard lock{mutex_};
  return open_[asked] = std::move(state);
}

std::shared_ptr<void> open_question_table::close(question_state& state) {
  std::vector<task> unneeded;
  const std::lock_guard lock{mutex_};
  if (state.send) open_.erase(state.asked);
  unneeded.swap(state.on_withdrawn);
  return std::exchange(state.send, nullptr);
}

void open_question_table::watch(question_state& state, task on_withdrawn) {
  std::unique_lock lock{mutex_};
  if (state.send) return state.on_withdrawn.push_back(std::move(on_withdrawn));
  lock.unlock();
  if (state.withdrawn) runner_->post(std::move(on_withdrawn));
}

void open_question_table::withdraw(key first, key last) {
  std::vector<task> due;
  std::unique_lock lock{mutex_};
  for (auto at = open_.lower_bound(first); at != open_.upper_bound(last); at = open_.erase(at)) {
    at->second->withdrawn = true;
    at->second->send = nullptr;
    for (auto& callback : std::exchange(at->second->on_withdrawn, {}))
      due.push_back(std::move(callback));
  }
  lock.unlock();
  for (auto& callback : due) runner_->post(std::move(callback));
}

}  // namespace troupe::services
