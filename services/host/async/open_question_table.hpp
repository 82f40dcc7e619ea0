#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <troupe/responder.hpp>

#include "services/host/async/callbacks.hpp"

namespace troupe::services {

/// The questions or approvals that the host's hooks have been asked and have not yet answered, so
/// that the asking actor can withdraw them.
class open_question_table : public std::enable_shared_from_this<open_question_table> {
 public:
  /// The id of the server or scope that asks, and its number for the question.
  using key = std::pair<std::uint64_t, std::uint64_t>;

  explicit open_question_table(std::shared_ptr<callback_runner> runner)
      : runner_(std::move(runner)) {}

  /// Calls `send` once with the host's answer, unless the question is withdrawn first.
  template <class T>
  responder<T> open(key asked, std::function<void(result<T>)> send) {
    const auto state = add(asked, std::make_shared<decltype(send)>(std::move(send)));
    return responder<T>{std::make_shared<response<T>>(shared_from_this(), state)};
  }

  /// Withdraws all questions in this range, both ends included.
  void withdraw(key first, key last);

 private:
  struct question_state {
    key asked;
    /// The `send` of `open`. It is dropped as soon as the question is closed, because it can hold
    /// the hooks that hold the responder.
    std::shared_ptr<void> send;
    std::atomic<bool> withdrawn = false;
    std::vector<task> on_withdrawn;
  };

  /// What the copies of one `responder` share.
  template <class T>
  class response final : public detail::response<T> {
   public:
    response(std::shared_ptr<open_question_table> table, std::shared_ptr<question_state> state)
        : table_(std::move(table)), state_(std::move(state)) {}
    ~response() override { response::send(error{errc::denied, "the host gave no answer"}); }

    void send(result<T> answer) override {
      if (const auto pass_on = table_->close(*state_))
        (*static_cast<std::function<void(result<T>)>*>(pass_on.get()))(std::move(answer));
    }
    bool withdrawn() const override { return state_->withdrawn; }
    void on_withdrawn(task callback) override { table_->watch(*state_, std::move(callback)); }

   private:
    const std::shared_ptr<open_question_table> table_;
    const std::shared_ptr<question_state> state_;
  };

  std::shared_ptr<question_state> add(key asked, std::shared_ptr<void> send);
  /// Gives the question's `send`, or null if it was answered or withdrawn before.
  std::shared_ptr<void> close(question_state& state);
  void watch(question_state& state, task on_withdrawn);

  const std::shared_ptr<callback_runner> runner_;
  /// A host answers on any of its threads, while an actor's thread may withdraw the question.
  std::mutex mutex_;
  std::map<key, std::shared_ptr<question_state>> open_;
};

}  // namespace troupe::services
