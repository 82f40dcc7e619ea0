#include "protocol/gateway/batch_response_collector.hpp"

#include <utility>

#include "protocol/json/access.hpp"
#include "protocol/serving/envelope.hpp"
#include "protocol/serving/results.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {

void batch_response_collector::expect(const std::vector<frame>& frames) {
  const char* last_line = nullptr;
  std::shared_ptr<open_batch> current;
  for (const auto& input : frames) {
    const auto line = trim(json_text_access::whole(input.text));
    if (!line.starts_with('[') || !line.ends_with(']')) continue;
    if (std::exchange(last_line, line.data()) != line.data())
      current = std::make_shared<open_batch>();
    const rpc_message message{input.text};
    // A listen would hold the others back for good.
    if (!message.is_request() || !is_valid_id(message.id) ||
        message.method.is("subscriptions/listen"))
      continue;
    if (batches_.emplace(id_key(message.id), current).second) ++current->missing;
  }
}

spliced_text batch_response_collector::pass(outgoing_message&& message) {
  const auto found = message.ends_request ? batches_.find(message.request) : batches_.end();
  if (found == batches_.end()) return std::move(message.text);
  const auto open = std::move(batches_.extract(found).mapped());
  if (!message.text.empty()) append_element(open->responses, std::move(message.text).joined());
  const bool due = --open->missing == 0 || open->responses.size() >= max_bytes_;
  return due && open->responses != "[]" ? std::exchange(open->responses, "[]") : std::string{};
}

}  // namespace troupe::protocol
