// The methods that handlers call. Each flushes its own messages, so that they get out even when
// every thread of the pool is waiting for the client.

#include "protocol/serving/results.hpp"
#include "protocol/text/text.hpp"
#include "services/server/instance/local_server_instance.hpp"

namespace troupe::serving {

using protocol::json_view;
using protocol::object_writer;

void local_server_instance::step_and_flush(const std::function<void()>& change) {
  step(change);
  flush();
}

void local_server_instance::end_call(handler_call& call, const std::function<void()>& change) {
  task_list unused_callbacks;  // They are the host's code, so they are destroyed after the lock.
  step_and_flush([&] {
    if (call.has_ended()) return;
    --unanswered_calls_;
    unused_callbacks.swap(call.on_cancel);
    change();
  });
}

void local_server_instance::complete(handler_call& call, std::string result) {
  end_call(call, [&] { session_.complete(call, std::move(result)); });
}

void local_server_instance::refuse(handler_call& call, protocol::rpc_error reason) {
  end_call(call, [&] { session_.fail(call, std::move(reason)); });
}

void local_server_instance::fail(handler_call& call, const std::string& message) {
  if (!call.is_tool()) return refuse(call, {protocol::rpc_code::internal_error, message});
  complete(call, object_writer{}
                     .raw("content", '[' + protocol::text_block(message) + ']')
                     .raw("isError", "true")
                     .str());
}

// Progress and logs are dropped for a congested client, so that they never fill its queue.
void local_server_instance::report(handler_call& call, const progress& state) {
  step_and_flush([&] {
    if (!congested()) session_.report(call, state);
  });
}

void local_server_instance::log(handler_call& call, severity level, std::string_view message) {
  const auto data = protocol::json_string(message);
  step_and_flush([&] {
    if (!congested()) session_.log(call, static_cast<std::size_t>(level), data);
  });
}

void local_server_instance::ask(handler_call& call,
                                const std::vector<protocol::client_question>& questions,
                                const std::vector<std::shared_ptr<pending_question>>& answers) {
  step_and_flush([&] {
    auto answer = answers.begin();
    for (const auto id : session_.ask(call, questions)) questions_.emplace(id, *answer++);
  });
}

void local_server_instance::on_cancel(handler_call& call, std::function<void()> callback) {
  std::unique_lock lock{mutex_};
  if (!call.has_ended()) return call.on_cancel.push_back(std::move(callback));
  lock.unlock();
  if (call.cancelled) callback();
}

void local_server_instance::guard(handler_call& call, const std::function<void()>& code) {
  try {
    code();
  } catch (const bad_result& unchecked) {
    // If the handler needed a capability that a modern client lacks, MCP has an error for that.
    const json_view rpc{unchecked.error().rpc};
    if (unchecked.error().code != errc::denied ||
        rpc["code"].integer() != protocol::rpc_code::missing_capability)
      return fail(call, unchecked.what());
    refuse(call, {protocol::rpc_code::missing_capability, unchecked.what(),
                  std::string{rpc["data"].text()}});
  } catch (...) {
    fail(call, protocol::current_exception_message());
  }
}

void local_server_instance::post(std::function<void()> task) {
  std::unique_lock lock{mutex_};
  if (pool_ != nullptr && pool_->post(std::move(task))) return;
  lock.unlock();
  task();  // NOLINT(bugprone-use-after-move): a pool that refuses a task leaves it alone.
}

void local_server_instance::list_changed(protocol::served_list list) {
  step_and_flush([&] { session_.list_changed(list); });
}

void local_server_instance::resource_updated(const std::string& uri) {
  step_and_flush([&] { session_.resource_updated(uri); });
}

}  // namespace troupe::serving
