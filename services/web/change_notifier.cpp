#include "services/web/change_notifier.hpp"

namespace troupe::web {

void change_notifier::announce(const std::string& topic) {
  changed_at_[topic] = ++revision_;
  for (const auto& asked : std::exchange(waiting_, {})) answer(*asked);
}

void change_notifier::await(const request_ptr& asked) {
  if (asked->number("after") != revision_) return answer(*asked);
  std::erase_if(waiting_, [](const request_ptr& each) { return !each->is_open(); });
  waiting_.push_back(asked);
}

void change_notifier::answer(page_request& asked) const {
  const auto after = asked.number("after");
  std::vector<std::string> topics;
  for (const auto& [topic, at] : changed_at_)
    if (at > after) topics.push_back(topic);
  asked.reply(protocol::object_writer{}
                  .count("revision", revision_)
                  .raw("topics", protocol::array_of(topics))
                  .str());
}

}  // namespace troupe::web
