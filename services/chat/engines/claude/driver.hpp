#pragma once

#include <map>

#include "protocol/chat/claude/normaliser.hpp"
#include "protocol/json/writer.hpp"
#include "services/chat/engines/engine_driver.hpp"

namespace troupe::services {

engine_definition claude_definition();

/// Drives one Claude Code process, which has one conversation, over its stream-json protocol.
class claude_driver final : public engine_driver {
 public:
  claude_driver(engine_context context, engine_setup setup, std::shared_ptr<engine_output> output);

  static void prepare_account(const engine_setup& setup);

 private:
  /// Gets the whole `response`, whether it is a success or an error.
  using response_handler = std::function<void(protocol::json_view)>;

  void prepare(protocol::launch& program) override;
  void on_launched() override;
  void on_line(const protocol::frame& line) override;
  void begin_turn(const chat_prompt& prompt) override;
  void interrupt() override;
  bool send_heartbeat() override;
  void answer(const chat_request& request, const chat_answer& answer) override;
  void fetch_models(models_handler done) override { done(models_); }

  void add_servers();
  void fetch_initial_cost();
  void save_position(protocol::json_view event);
  void send_request(const std::string& subtype, protocol::object_writer fields,
                    response_handler done);
  void respond(std::string_view request_id, const std::string& subtype,
               protocol::object_writer fields);

  protocol::claude_normaliser normaliser_;
  std::map<std::string, response_handler> response_handlers_;
  std::uint64_t last_request_ = 0;
  std::vector<model_info> models_;
  std::string last_message_;
};

}  // namespace troupe::services
