#pragma once

#include <optional>

#include "protocol/chat/opencode/normaliser.hpp"
#include "protocol/json/view.hpp"
#include "services/chat/engines/engine_driver.hpp"
#include "services/chat/engines/opencode/event_stream.hpp"

namespace troupe::services {

engine_definition opencode_definition();

/// Drives one OpenCode server for one chat. A shared server could not keep chats' tools apart: its
/// MCP servers belong to a directory, and sub-agents do not inherit a session's allowances.
class opencode_driver final : public engine_driver {
 public:
  opencode_driver(engine_context context, engine_setup setup,
                  std::shared_ptr<engine_output> output);

 private:
  using body_handler = std::function<void(const json_text&)>;

  /// The state that is fetched after a lost event stream, and the new stream's events meanwhile.
  struct recovery {
    protocol::opencode_snapshot snapshot;
    std::vector<json_text> held;
  };

  void prepare(protocol::launch& program) override;
  void on_line(const protocol::frame& line) override;
  void begin_turn(const chat_prompt& prompt) override;
  void interrupt() override;
  void answer(const chat_request& request, const chat_answer& answer) override;
  void fetch_models(models_handler done) override;
  std::vector<chat_message> messages_on_failure(const error& cause) override;

  void on_connected();
  void add_servers();
  void open_session();
  void fork_session(protocol::json_view messages);
  void adopt_fork(const json_text& session);
  void adopt_session(const json_text& session);

  void on_event(const json_text& event);
  void pass_on(std::vector<chat_message> messages);
  void recover();
  void gather_messages(const std::shared_ptr<recovery>& round);
  void abort_turn();
  void await_request();
  void request_done();

  /// Wraps `done` so that any response but a success ends the session.
  opencode_api::handler or_fail(body_handler done);
  std::string session_path() const { return "/session/" + session_; }

  const std::string password_;
  std::optional<opencode_api> api_;
  std::optional<opencode_event_stream> events_;
  bool has_connected_ = false;
  std::string session_;
  std::string last_message_;
  std::optional<protocol::opencode_normaliser> normaliser_;
  std::shared_ptr<recovery> recovery_;
  /// Counts the prompts and aborts in flight. The next turn waits for them.
  std::size_t open_requests_ = 0;
  transports::timer ending_;
  bool is_ending_ = false;
};

}  // namespace troupe::services
