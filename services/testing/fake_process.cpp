#include "services/testing/fake_process.hpp"

#include <algorithm>

#include "protocol/json/writer.hpp"
#include "protocol/wire/read_frames.hpp"
#include "services/server/in_process_connection.hpp"

namespace troupe::services {

using protocol::json_view;

class fake_process::host_end final : public transports::connection {
 public:
  explicit host_end(std::shared_ptr<fake_process> process) : process_(std::move(process)) {}

  void send(std::string text, protocol::request_id id) override {
    const std::lock_guard lock{process_->server_->mutex};
    process_->unread_.push_back({std::move(text), id});
    process_->highest_id_ = std::max(process_->highest_id_, id);
    process_->schedule_read();
  }

  /// What is in a pipe cannot be taken back.
  void withdraw(protocol::request_id /*id*/) override {}

  void acknowledge(std::size_t cost) override {
    const std::lock_guard lock{process_->server_->mutex};
    if (process_->instance_) process_->instance_->acknowledge(cost);
  }

  std::string diagnostics() const override { return {}; }

 private:
  const std::shared_ptr<fake_process> process_;
};

std::unique_ptr<transports::connection> fake_process::launch(
    const std::shared_ptr<fake_server_state>& server, transports::thread_pool& pool,
    transports::connection_handlers handlers, const limits& bounds) {
  const std::lock_guard lock{server->mutex};
  const auto process = std::make_shared<fake_process>(server);
  process->to_host_ = handlers;
  process->instance_ = serving::open_local(server->definition, pool, std::move(handlers), bounds);
  server->processes.push_back(process);
  if (server->fails_launches) process->exit();
  return std::make_unique<host_end>(process);
}

void fake_process::later(milliseconds delay, std::function<void()> step) {
  server_->loop->post_after(to_virtual_duration(delay),
                            [weak = weak_from_this(), step = std::move(step)] {
                              const auto self = weak.lock();
                              if (!self) return;
                              const std::lock_guard lock{self->server_->mutex};
                              step();
                            });
}

void fake_process::schedule_read() {
  if (std::exchange(read_is_due_, true)) return;
  later({}, [this] {
    read_is_due_ = false;
    if (!instance_ || server_->stalled || unread_.empty()) return;
    const auto next = std::move(unread_.front());
    unread_.pop_front();
    read(next);
    // One at a time, so that a call's handler runs before a later call crashes the process.
    schedule_read();
  });
}

void fake_process::exit() {
  if (!std::exchange(instance_, nullptr)) return;
  later({}, [this] {
    transports::connection_end end{.cause = "exited with status 1", .highest_id = highest_id_};
    for (const auto& lost : unread_)
      if (lost.id != 0) end.unsent.push_back(lost.id);
    to_host_.on_end(std::move(end));
  });
}

void fake_process::read(const message& next) {
  const json_view whole{next.text};
  const auto method = whole["method"];
  // The instance would agree to the revision without sessions.
  if (method.is("server/discover")) return refuse_method(whole["id"]);
  if (method.is("tools/call")) return read_call(next, whole["params"]);
  if (method.is("notifications/cancelled")) {
    const auto found = call_positions_.find(whole["params"]["requestId"].integer().value_or(0));
    if (found != call_positions_.end()) server_->calls.at(found->second).cancelled = true;
  }
  instance_->send(next.text, next.id);
}

void fake_process::read_call(const message& call, json_view params) {
  const auto kept = [](json_view part) {
    return part.empty() ? json_text{} : protocol::unchecked_json(std::string{part.text()});
  };
  const auto tool = params["name"].string().value_or("");
  call_positions_[call.id] = server_->calls.size();
  server_->calls.push_back({tool, kept(params["arguments"]), kept(params["_meta"]),
                            std::chrono::floor<milliseconds>(server_->loop->now())});
  auto& planned = server_->faults[tool];
  if (planned.empty()) return instance_->send(call.text, call.id);
  const auto fault = planned.front();
  planned.pop_front();
  if (fault.what == planned_fault::kind::crash) exit();
  if (fault.what == planned_fault::kind::delay)
    later(fault.delay, [this, call] {
      if (instance_) instance_->send(call.text, call.id);
    });
}

void fake_process::refuse_method(json_view id) {
  std::vector<protocol::frame> frames;
  protocol::read_frames(protocol::object_writer{}
                            .string("jsonrpc", "2.0")
                            .raw("id", id.text())
                            .raw("error", R"({"code":-32601,"message":"Method not found"})")
                            .str(),
                        limits{}.nesting_depth, frames);
  to_host_.on_frames(std::move(frames), 0);
}

}  // namespace troupe::services
