#include "protocol/chat/engine_slot_scheduler.hpp"

#include <algorithm>

namespace troupe::protocol {

auto engine_slot_scheduler::update(const std::string& chat, engine_demand demand,
                                   engine_limits limits) -> std::vector<decision> {
  const auto known = std::ranges::find(chats_, chat, &chat_entry::chat);
  const bool is_new = known == chats_.end() || known->demand.turn != demand.turn;
  if (!is_new) {
    known->demand = demand;
  } else {
    if (known != chats_.end()) chats_.erase(known);
    chats_.push_back({chat, demand});
  }

  std::vector<decision> decisions;
  const auto count = [this](auto holds) {
    return static_cast<std::size_t>(std::ranges::count_if(chats_, holds));
  };
  auto running = count(&chat_entry::is_running);
  for (auto& each : chats_) {
    if (each.is_running || each.demand.turn == 0) continue;
    each.is_running = running < std::max<std::size_t>(limits.running, 1);
    if (each.is_running) {
      ++running;
      decisions.push_back({each.chat, action::run, each.demand.turn});
    } else if (is_new && each.chat == chat) {
      decisions.push_back({each.chat, action::wait, each.demand.turn});
    }
  }

  const auto is_idle = [](const chat_entry& each) {
    return each.demand.has_engine && !each.is_running;
  };
  for (auto idle = count(is_idle); idle > limits.idle; --idle) {
    auto& oldest = *std::ranges::find_if(chats_, is_idle);
    oldest.demand.has_engine = false;
    decisions.push_back({oldest.chat, action::stop});
  }
  std::erase_if(chats_, [](const chat_entry& each) { return each.demand == engine_demand{}; });
  return decisions;
}

}  // namespace troupe::protocol
