#include "protocol/chat/opencode/normaliser.hpp"

#include <optional>
#include <utility>

#include "protocol/chat/opencode/turn.hpp"

namespace troupe::protocol {

struct opencode_normaliser::state {
  opencode::history past;
  std::optional<opencode::turn> turn;

  template <class Step>
  std::vector<chat_message> advance(Step step) {
    if (!turn) return {};
    step(*turn);
    auto messages = turn->take_messages();
    if (turn->has_ended()) turn.reset();
    return messages;
  }
};

opencode_normaliser::opencode_normaliser(std::string session_id,
                                         std::vector<std::string> mcp_servers)
    : state_(std::make_unique<state>()) {
  state_->past = {std::move(session_id), std::move(mcp_servers)};
}

opencode_normaliser::~opencode_normaliser() = default;
opencode_normaliser::opencode_normaliser(opencode_normaliser&&) noexcept = default;
opencode_normaliser& opencode_normaliser::operator=(opencode_normaliser&&) noexcept = default;

void opencode_normaliser::begin_turn(std::chrono::milliseconds now) {
  // Ending the old turn marks its messages as history.
  fail({});
  if (now.count() > 0) state_->past.ends_at = now.count();
  state_->turn.emplace(state_->past);
}

std::vector<chat_message> opencode_normaliser::on(const json_text& event) {
  return state_->advance([&](opencode::turn& turn) { turn.on(opencode::unwrap(event)); });
}

bool opencode_normaliser::is_running() const {
  const auto& turn = state_->turn;
  return turn && turn->is_running();
}

bool opencode_normaliser::is_waiting() const {
  const auto& turn = state_->turn;
  return turn && turn->is_waiting();
}

std::vector<chat_message> opencode_normaliser::give_up_waiting() {
  return state_->advance([](opencode::turn& turn) {
    if (turn.is_waiting()) turn.end();
  });
}

std::vector<chat_message> opencode_normaliser::fail(const error& reason) {
  return state_->advance([&](opencode::turn& turn) { turn.end(reason); });
}

std::vector<std::string> opencode_normaliser::missing_from(
    const opencode_snapshot& snapshot) const {
  const auto& turn = state_->turn;
  return turn ? turn->missing_from(snapshot) : std::vector<std::string>{};
}

std::vector<chat_message> opencode_normaliser::recover(const opencode_snapshot& snapshot) {
  return state_->advance([&](opencode::turn& turn) { turn.recover(snapshot); });
}

bool opencode_normaliser::is_question(const std::string& request_id) const {
  const auto& turn = state_->turn;
  return turn && turn->is_question(request_id);
}

}  // namespace troupe::protocol
