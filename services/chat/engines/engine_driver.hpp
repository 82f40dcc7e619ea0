#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <troupe/chat_engine.hpp>

#include "services/chat/engines/engine_table.hpp"
#include "transports/connection.hpp"
#include "transports/io/timer.hpp"

namespace troupe::services {

/// What engines are told to wait for a tool. Troupe's own limits end a call long before that.
inline constexpr milliseconds longest_tool_call = std::chrono::days{7};

/// What a driver runs on.
struct engine_context {
  const engine_definition& engine;
  transports::reactor& io;
  std::shared_ptr<transports::connector> processes;
};

/// The base of each built-in engine's session. It owns the process, limits its start-up, and knows
/// whether a turn runs. It lives on the reactor's thread, and no call blocks.
class engine_driver : public engine_session, public std::enable_shared_from_this<engine_driver> {
 public:
  using models_handler = std::function<void(std::vector<model_info>)>;

  engine_driver(engine_context context, engine_setup setup, std::shared_ptr<engine_output> output);

  /// Launches the process.
  void start();

  void prompt(const chat_prompt& prompt) final;
  void cancel() final;
  void list_models(const models_handler& done) final;

  bool has_failed() const { return failed_; }

 protected:
  /// Adds the arguments and variables that make the program serve Troupe.
  virtual void prepare(protocol::launch& program) = 0;
  virtual void on_launched() {}
  virtual void on_line(const protocol::frame& line) = 0;
  virtual void begin_turn(const chat_prompt& prompt) = 0;
  /// Is called every second until the turn ends, because an engine ignores an interrupt that comes
  /// before it has really begun the turn.
  virtual void interrupt() = 0;
  virtual void fetch_models(models_handler done) = 0;
  /// Sends a request that the engine answers even during a long tool call. Returns false if there
  /// is no need, and the engine then counts as alive.
  virtual bool send_heartbeat() { return false; }
  /// Lets a driver end a failing turn itself, if it knows more than the chat, such as the cost.
  virtual std::vector<chat_message> messages_on_failure(const error& /*cause*/) { return {}; }

  /// A prompt or a listing of models waits while the driver is not ready.
  void set_ready(bool ready);
  bool in_turn() const { return in_turn_; }
  /// Whether the next prompt begins a new conversation from the chat's transcript.
  bool replays_history() const { return replays_history_; }
  void publish(std::vector<chat_message> messages);
  void write_line(std::string line) { process_->send(std::move(line), 0); }

  /// Whether a line is no message. If it may have been one, this also ends the session.
  bool is_lost(const protocol::frame& line);

  /// Ends the session. `cause` follows the engine's title, as in "Claude Code did not start".
  void fail(errc code, const std::string& cause);
  /// Ends the session and forgets the saved state, when the engine no longer has the conversation.
  void fail_unknown_session();

  /// These write and read `engine_setup::state`, which holds the engine's ids for its session and
  /// for that session's last message.
  void save(const std::string& session, const std::string& last_message);
  std::pair<std::string, std::string> saved() const;

  static std::string reason_for_denial(const chat_answer& answer);
  static protocol::time_point after(milliseconds pause);

  const engine_context context_;
  const engine_setup setup_;

 private:
  void on_end(const transports::connection_end& how);
  void keep_interrupting();
  void schedule_heartbeat();
  void check_heartbeat();

  const std::shared_ptr<engine_output> output_;
  std::unique_ptr<transports::connection> process_;
  transports::timer startup_timer_;
  transports::timer interrupt_timer_;
  transports::timer heartbeat_timer_;
  int missed_heartbeats_ = 0;
  bool replays_history_;
  std::optional<chat_prompt> waiting_prompt_;
  models_handler waiting_models_;
  bool ready_ = false;
  bool in_turn_ = false;
  bool failed_ = false;
};

/// For `engine_definition::make_driver`.
template <class Driver>
std::shared_ptr<engine_driver> make_driver(engine_context context, engine_setup setup,
                                           std::shared_ptr<engine_output> output) {
  return std::make_shared<Driver>(std::move(context), std::move(setup), std::move(output));
}

}  // namespace troupe::services
