#include "services/daemon/activity_log.hpp"

#include <utility>

#include "actors/runtime/server_activity_observer.hpp"
#include "protocol/json/access.hpp"
#include "protocol/wire/call_meta.hpp"

namespace troupe::daemon {
namespace {

using std::chrono::steady_clock;

/// A slice keeps the whole of its message alive.
std::size_t bytes_held_by(const json_text& text) {
  return json_text_access::whole(text).size();
}

json_text unless_large(const json_text& text) {
  if (text.text().size() > activity_log::largest_kept) return {};
  if (bytes_held_by(text) <= activity_log::largest_kept) return text;
  return text.empty() ? json_text{} : protocol::unchecked_json(std::string{text.text()});
}

}  // namespace

class activity_log::observer final : public actors::server_activity_observer {
 public:
  observer(std::shared_ptr<activity_log> log, std::shared_ptr<copy_state> copy)
      : log_(std::move(log)), copy_(std::move(copy)) {}
  observer(const observer&) = delete;
  observer& operator=(const observer&) = delete;

  ~observer() override {
    const std::lock_guard lock{log_->mutex_};
    // The actor that replaces a failed one may have come first.
    if (const auto found = log_->copies_.find(copy_->id);
        found != log_->copies_.end() && found->second == copy_)
      log_->copies_.erase(found);
  }

  void on_secrets(const std::vector<std::string>& secrets) override {
    const std::lock_guard lock{log_->mutex_};
    copy_->secrets = std::make_shared<std::vector<std::string>>(secrets);
  }

  void on_connected(int process) override {
    const std::lock_guard lock{log_->mutex_};
    copy_->process = process;
    copy_->connected_at = steady_clock::now();
    ++copy_->connections;
    log_->note_change();
  }

  void on_disconnected() override {
    const std::lock_guard lock{log_->mutex_};
    copy_->process = 0;
    copy_->connected_at.reset();
    log_->note_change();
  }

  std::uint64_t on_call(const protocol::call_request& request, bool is_relayed) override {
    const std::lock_guard lock{log_->mutex_};
    ++copy_->calls;
    ++copy_->running_calls;
    log_->note_change();
    const auto named = log_->callers_.find(request.client);
    auto& added = log_->calls_.emplace_back(
        call{++log_->last_call_, copy_, named != log_->callers_.end() ? named->second : nullptr,
             is_relayed, request.method, request.tool, unless_large(request.body),
             request.body.text().size(), steady_clock::now(), protocol::call_id_in(request.meta)});
    log_->held_bytes_ += added.held_bytes = bytes_held_by(added.arguments);
    log_->keep_within_limits();
    return log_->last_call_;
  }

  void on_call_ended(std::uint64_t id, const protocol::reply& outcome) override {
    const std::lock_guard lock{log_->mutex_};
    --copy_->running_calls;
    log_->note_change();
    auto* ended = log_->find(id);
    if (ended == nullptr) return;
    ended->ended_as = ++log_->last_ended_;
    ended->duration = steady_clock::now() - ended->began;
    if (outcome) {
      ended->result_bytes = outcome->text().size();
      ended->outcome = unless_large(*outcome);
    } else {
      ended->outcome =
          error{outcome.error().code, outcome.error().message, outcome.error().delivery};
    }
    const auto bytes = outcome ? bytes_held_by(*ended->outcome) : outcome.error().message.size();
    ended->held_bytes += bytes;
    log_->held_bytes_ += bytes;
    log_->keep_within_limits();
  }

  void on_call_returned(std::uint64_t id) override {
    const std::lock_guard lock{log_->mutex_};
    --copy_->calls;
    --copy_->running_calls;
    if (auto* returned = log_->find(id)) returned->copy = nullptr;
  }

 private:
  const std::shared_ptr<activity_log> log_;
  const std::shared_ptr<copy_state> copy_;
};

std::shared_ptr<actors::server_activity_observer> activity_log::observe(std::uint64_t copy,
                                                                        std::string server,
                                                                        std::string project) {
  auto state =
      std::make_shared<copy_state>(copy_state{copy, std::move(server), std::move(project)});
  const std::lock_guard lock{mutex_};
  copies_[copy] = state;
  return std::make_shared<observer>(shared_from_this(), std::move(state));
}

void activity_log::name_client(std::uint64_t client, std::shared_ptr<const caller> named) {
  const std::lock_guard lock{mutex_};
  if (named)
    callers_[client] = std::move(named);
  else
    callers_.erase(client);
}

auto activity_log::client_named(std::uint64_t client) const -> std::shared_ptr<const caller> {
  const std::lock_guard lock{mutex_};
  const auto found = callers_.find(client);
  return found != callers_.end() ? found->second : nullptr;
}

void activity_log::notify_once(std::function<void()> listener) {
  const std::lock_guard lock{mutex_};
  listener_ = std::move(listener);
}

void activity_log::note_change() {
  if (listener_) std::exchange(listener_, nullptr)();
}

auto activity_log::calls() const -> std::vector<call> {
  std::vector<call> kept;
  const std::lock_guard lock{mutex_};
  for (const auto& each : calls_)
    if (each.copy) kept.emplace_back(each).copy = std::make_shared<copy_state>(*each.copy);
  return kept;
}

auto activity_log::state_of(std::uint64_t copy) const -> copy_state {
  const std::lock_guard lock{mutex_};
  const auto found = copies_.find(copy);
  return found != copies_.end() ? *found->second : copy_state{};
}

auto activity_log::find(std::uint64_t id) -> call* {
  return calls_.empty() || id < calls_.front().id ? nullptr : &calls_[id - calls_.front().id];
}

void activity_log::keep_within_limits() {
  while (calls_.size() > most_calls || held_bytes_ > most_bytes) {
    held_bytes_ -= calls_.front().held_bytes;
    calls_.pop_front();
  }
}

}  // namespace troupe::daemon
