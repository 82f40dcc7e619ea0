#pragma once

#include <deque>
#include <map>

#include "protocol/chat/acp/normaliser.hpp"
#include "protocol/chat/acp/session_options.hpp"
#include "protocol/json/writer.hpp"
#include "services/chat/engines/engine_driver.hpp"

namespace troupe::services {

/// Drives one agent that speaks version 1 of the Agent Client Protocol: JSON-RPC over stdio.
class acp_driver final : public engine_driver {
 public:
  /// Adds the arguments and variables that one particular agent needs.
  using launch_rule = void (*)(const engine_setup& setup, protocol::launch& program);

  acp_driver(engine_context context, engine_setup setup, std::shared_ptr<engine_output> output,
             launch_rule adapt);

 private:
  /// Gets the whole response, whether it is a result or an error.
  using response_handler = std::function<void(protocol::json_view)>;

  /// A `session/request_permission` that waits for its answer. All three are JSON.
  struct open_permission {
    std::string id;
    std::string allow_option;
    std::string reject_option;
  };

  void prepare(protocol::launch& program) override;
  void on_launched() override;
  void on_line(const protocol::frame& line) override;
  void begin_turn(const chat_prompt& prompt) override;
  void interrupt() override;
  bool send_heartbeat() override;
  void answer(const chat_request& request, const chat_answer& answer) override;
  void fetch_models(models_handler done) override { done(models_); }

  void open_session(protocol::json_view capabilities);
  void on_session(protocol::json_view session);
  void apply_settings();
  void on_permission(protocol::json_view message);
  bool is_accepted_edit(const chat_request& request) const;
  void decide(const open_permission& asked, const std::string& option);
  protocol::object_writer about_session() const;
  void send_request(const std::string& method, protocol::object_writer params,
                    response_handler done);
  /// Wraps `done`, which gets the result, so that an error ends the session.
  response_handler or_fail(const std::string& doing, response_handler done);
  void send_message(protocol::object_writer message);

  const launch_rule adapt_;
  protocol::acp_normaliser normaliser_;
  std::map<std::int64_t, response_handler> response_handlers_;
  std::int64_t last_request_ = 0;
  std::string session_;
  std::vector<model_info> models_;
  std::deque<protocol::acp_setting> settings_;
  /// By the id of their `chat_request`.
  std::map<std::string, open_permission> permissions_;
  std::uint64_t last_permission_ = 0;
  bool is_interrupted_ = false;
};

}  // namespace troupe::services
