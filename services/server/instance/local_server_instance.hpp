#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "protocol/serving/server_session.hpp"
#include "services/server/calling_scope.hpp"
#include "services/server/definition/local_server_impl.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::serving {

class pending_question;

/// Receive an instance's output. They are called one at a time with no lock held, and must not
/// block.
struct instance_callbacks {
  /// Delivery pauses while too many bytes are outstanding: return `cost` through `acknowledge`.
  std::function<void(std::vector<protocol::outgoing_message> messages, std::size_t cost)>
      on_messages;
  /// The instance has closed by itself. The cause completes "the server ...".
  std::function<void(std::string cause)> on_failure;
};

/// The record of a call to an in-process server.
struct handler_call : protocol::incoming_request_record {
  /// Whether a failure is a result with `isError`.
  bool is_tool() const { return method == "tools/call"; }

  /// Set before the handler starts.
  std::weak_ptr<const protocol::calling_scope> caller;
  /// Handlers poll this from their own threads.
  std::atomic<bool> cancelled{false};
  /// Guarded by the instance's lock. Emptied when the call ends, since they may own the call.
  std::vector<std::function<void()>> on_cancel;
};

using call_ptr = std::shared_ptr<handler_call>;

/// A `local_server` that serves one client, and runs the host's handlers on a pool. Thread-safe.
/// The pool must last until `close`, while a handler's `request` may last longer.
class local_server_instance : public local_server_change_listener,
                              public std::enable_shared_from_this<local_server_instance> {
 public:
  local_server_instance(const local_server& definition, transports::thread_pool& pool,
                        const limits& bounds, instance_callbacks callbacks);

  /// Runs the definition's setups. Calls wait for them.
  void start();

  const local_server& server() const { return server_; }
  /// Null outside a host's unit test.
  transports::manual_scheduler* scheduler() const { return scheduler_.get(); }

  /// For the transport. These never run the callbacks, so follow them with one of the two flushes.
  void receive(const std::vector<protocol::frame>& frames,
               std::weak_ptr<const protocol::calling_scope> caller = {});
  void receive(const protocol::incoming_message& message);
  void acknowledge(std::size_t cost);
  void end_input();
  /// Cancels the calls. Their errors are the last messages.
  void close();

  /// Each passes the queued messages to the callbacks, on this thread or on the pool's.
  void flush();
  void flush_on_pool();
  /// Waits for a flush that another thread is making.
  void wait_for_flush();

  /// Whether a request is waiting for its answer.
  bool busy();
  bool is_listening();

  /// Waits until at most `calls` are unanswered, but no longer than `limit`.
  void wait_for_calls(std::size_t calls, std::chrono::milliseconds limit);

  /// For the handlers.
  void complete(handler_call& call, std::string result);
  void refuse(handler_call& call, protocol::rpc_error reason);
  void fail(handler_call& call, const std::string& message);
  void report(handler_call& call, const progress& state);
  void log(handler_call& call, severity level, std::string_view message);
  /// `answers` has one element for each question.
  void ask(handler_call& call, const std::vector<protocol::client_question>& questions,
           const std::vector<std::shared_ptr<pending_question>>& answers);
  void on_cancel(handler_call& call, std::function<void()> callback);

  /// Runs the host's code here, and fails the call if it throws.
  void guard(handler_call& call, const std::function<void()>& code);

  /// Runs `task` on the pool, or here once there is none.
  void post(std::function<void()> task);

  void list_changed(protocol::served_list list) override;
  void resource_updated(const std::string& uri) override;

 private:
  using task_list = std::vector<std::function<void()>>;

  /// Runs `change` under the lock, and handles the session's output.
  void step(const std::function<void()>& change);
  void step_and_flush(const std::function<void()>& change);
  void end_call(handler_call& call, const std::function<void()>& change);
  void set_up(const std::vector<local_server::impl::setup>& setups);

  // These need the lock.
  void handle(protocol::call_started& event);
  void handle(protocol::call_cancelled& event);
  void handle(protocol::question_settled& event);
  void shut_down(std::string cause);
  bool has_delivery() const;
  bool congested() const;

  const local_server server_;
  const limits bounds_;
  const instance_callbacks callbacks_;
  const std::shared_ptr<transports::manual_scheduler> scheduler_;

  /// Handlers answer, report and ask from any of the host's threads. The lock guards all below.
  std::mutex mutex_;
  std::condition_variable changed_;
  /// Null after `close`.
  transports::thread_pool* pool_;
  protocol::server_session session_;
  /// Whose request this step has received, if any.
  std::weak_ptr<const protocol::calling_scope> caller_;
  std::size_t unanswered_calls_ = 0;
  std::unordered_map<protocol::question_id, std::shared_ptr<pending_question>> questions_;
  /// Tasks that go to the pool at the end of this step, and once the setups are done.
  task_list due_, after_setup_;
  bool set_up_ = false;
  bool closed_ = false;

  std::vector<protocol::outgoing_message> outbox_;
  std::size_t outbox_bytes_ = 0;
  /// Delivered, and not yet acknowledged.
  std::size_t outstanding_bytes_ = 0;
  std::string failure_;
  bool flushing_ = false;
  bool flush_posted_ = false;
};

}  // namespace troupe::serving
