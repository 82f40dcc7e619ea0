#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <troupe/pending.hpp>

#include "protocol/json/array.hpp"
#include "protocol/web/access_list.hpp"
#include "services/web/project_registry.hpp"
#include "transports/threads/closable_executor.hpp"

namespace troupe::web {

class page_connection;

/// One request of a page, which must be answered once. Any thread may read and answer it.
class page_request : public std::enable_shared_from_this<page_request> {
 public:
  /// What `when_cancelled` counts.
  enum class cancellation : std::uint8_t { also_by_leaving, only_if_asked };

  page_request(std::shared_ptr<transports::closable_executor> gate,
               std::weak_ptr<page_connection> from, json_text message, std::string bytes);

  /// 0 if the page wants no answer.
  std::uint64_t id() const { return id_; }

  /// A parameter. A missing one is empty, zero or false, and one of another type throws
  /// `bad_result`.
  protocol::json_view operator[](std::string_view key) const { return params_[key]; }
  std::string text(std::string_view key) const;
  std::uint64_t number(std::string_view key) const;
  bool flag(std::string_view key) const { return params_[key].is_true(); }
  std::vector<std::string> texts(std::string_view key) const;
  /// Shares the parameter's JSON. Empty if it is missing.
  json_text json(std::string_view key) const;

  /// Later answers are ignored. The page gets `bytes` beside the JSON.
  void reply(const std::string& json = "{}", std::string bytes = {});
  void fail(const error& failure);
  void finish(const result<void>& outcome) { outcome ? reply() : fail(outcome.error()); }
  /// Sends news before the answer, such as progress.
  void report(std::string json);

  /// Answers with what `write` makes of the operation's value, which is cancelled with the request.
  template <class T, class Write>
  void reply_with(const pending<T>& operation, Write write,
                  cancellation when = cancellation::also_by_leaving) {
    when_cancelled([operation] { operation.cancel(); }, when);
    operation.then([self = shared_from_this(), write](const result<T>& outcome) {
      if (!outcome) return self->fail(outcome.error());
      if constexpr (std::is_void_v<T>)
        self->reply(write());
      else
        self->reply(write(*outcome));
    });
  }

  /// `stop` runs on the reactor's thread, unless the request has been answered by then.
  void when_cancelled(std::function<void()> stop,
                      cancellation when = cancellation::also_by_leaving);
  /// False once it has been answered, or nobody waits any more.
  bool is_open() const { return is_open_; }

  /// These two are for the reactor's thread. The page may be gone.
  std::shared_ptr<page_connection> page() const { return page_.lock(); }
  void cancel(bool has_page_left);

  /// These are set before the operation runs. `project` is empty unless the operation is about one.
  person who;
  project_context project;
  const std::string payload;

 private:
  void on_reactor(std::function<void(page_request&)> task);
  void send_answer(std::string message, std::string bytes);

  const std::shared_ptr<transports::closable_executor> gate_;
  const std::weak_ptr<page_connection> page_;
  const json_text message_;
  const protocol::json_view params_;
  const std::uint64_t id_;
  std::atomic<bool> is_open_{true};
  /// Set if the request has been cancelled: whether the page asked for that.
  std::optional<bool> was_cancel_asked_;
  std::function<void()> stop_;
  cancellation stops_when_ = cancellation::also_by_leaving;
};

using request_ptr = std::shared_ptr<page_request>;

struct web_context;

/// One row of the table of what a page can ask for.
struct operation {
  enum class subject : std::uint8_t { workspace, project };

  role least_role = role::owner;
  /// One that is about a project names it, and only people who may open it get through.
  subject about = subject::project;
  /// Runs on the reactor's thread. An exception fails the request.
  void (*run)(web_context& web, const request_ptr& asked) = nullptr;
};

[[noreturn]] inline void refuse(errc code, std::string message) {
  throw bad_result{{code, std::move(message)}};
}

/// Runs `work`, and fails the request with what it throws.
void run_guarded(page_request& asked, const std::function<void()>& work);

}  // namespace troupe::web
