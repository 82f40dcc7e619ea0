#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "protocol/client/rpc_writer.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::protocol {

/// One round of a modern server's `input_required`: puts its questions to the host and collects
/// what the repeated request must carry. Destroying it withdraws the open questions.
class input_required_round {
 public:
  using handler = std::function<void(result<std::string>, time_point now)>;
  using asker = std::function<std::uint64_t(std::string method, json_text params,
                                            question_handler::answer_handler)>;

  /// With a `client`, every question goes there, and `host` only withdraws them.
  explicit input_required_round(question_handler& host, asker client = nullptr,
                                std::string call_id = {})
      : host_(host), client_(std::move(client)), call_id_(std::move(call_id)) {}
  ~input_required_round();
  input_required_round(const input_required_round&) = delete;
  input_required_round& operator=(const input_required_round&) = delete;

  /// Calls `done` once, perhaps at once, with the members to add to `params`, each after a comma.
  /// `done` may destroy the round.
  void start(const json_text& demand, const rpc_writer& out, time_point now, handler done);

 private:
  void on_answer(const std::string& key, const reply& answer, time_point now);
  void finish(result<std::string> outcome, time_point now);
  void finish_if_answered(time_point now);

  question_handler& host_;
  asker client_;
  std::string call_id_;
  handler done_;
  std::vector<std::uint64_t> questions_;
  std::size_t unanswered_ = 0;
  object_writer responses_;
  std::string state_;
};

}  // namespace troupe::protocol
