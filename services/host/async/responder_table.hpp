#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <troupe/responder.hpp>

#include "services/host/async/callbacks.hpp"

namespace troupe::services {

/// The things of one kind that the host has been asked and has not yet answered.
template <class T>
class responder_table : public std::enable_shared_from_this<responder_table<T>> {
 public:
  /// Who asked, and their number for it.
  using key = std::pair<std::uint64_t, std::uint64_t>;

  explicit responder_table(std::shared_ptr<callback_runner> runner) : runner_(std::move(runner)) {}

  /// `send` is called once, unless the question is withdrawn first.
  responder<T> open(key asked, std::function<void(result<T>)> send) {
    const auto state = std::make_shared<question_state>();
    state->send = std::move(send);
    const std::lock_guard lock{mutex_};
    open_[asked] = state;
    return responder<T>{std::make_shared<handle>(this->shared_from_this(), asked, state)};
  }

  /// Withdraws all in this range, both ends included.
  void withdraw(key first, key last) {
    std::vector<task> due;
    {
      const std::lock_guard lock{mutex_};
      for (auto at = open_.lower_bound(first); at != open_.upper_bound(last);
           at = open_.erase(at)) {
        at->second->withdrawn = true;
        at->second->send = nullptr;
        for (auto& callback : std::exchange(at->second->on_withdrawn, {}))
          due.push_back(std::move(callback));
      }
    }
    for (auto& callback : due) runner_->post(std::move(callback));
  }

 private:
  struct question_state {
    std::function<void(result<T>)> send;
    bool withdrawn = false;
    std::vector<task> on_withdrawn;
  };

  class handle final : public detail::response<T> {
   public:
    handle(std::shared_ptr<responder_table> table, key asked, std::shared_ptr<question_state> state)
        : table_(std::move(table)), asked_(std::move(asked)), state_(std::move(state)) {}

    ~handle() override { handle::send(error{errc::denied, "the host gave no answer"}); }

    void send(result<T> answer) override {
      std::unique_lock lock{table_->mutex_};
      const auto pass_on = std::exchange(state_->send, nullptr);
      if (!pass_on) return;
      const auto unneeded = std::exchange(state_->on_withdrawn, {});
      table_->open_.erase(asked_);
      lock.unlock();
      pass_on(std::move(answer));
    }

    bool withdrawn() const override {
      const std::lock_guard lock{table_->mutex_};
      return state_->withdrawn;
    }

    void on_withdrawn(task callback) override {
      std::unique_lock lock{table_->mutex_};
      if (state_->send) return state_->on_withdrawn.push_back(std::move(callback));
      const bool due = state_->withdrawn;
      lock.unlock();
      if (due) table_->runner_->post(std::move(callback));
    }

   private:
    const std::shared_ptr<responder_table> table_;
    const key asked_;
    const std::shared_ptr<question_state> state_;
  };

  const std::shared_ptr<callback_runner> runner_;
  std::mutex mutex_;
  std::map<key, std::shared_ptr<question_state>> open_;
};

}  // namespace troupe::services
