#include "protocol/client/subscriptions.hpp"

#include <algorithm>
#include <iterator>

#include "protocol/json/writer.hpp"

namespace troupe::protocol {

using namespace std::chrono_literals;

bool takes_subscriptions(json_view capabilities) {
  return capabilities["resources"]["subscribe"].is_true();
}

subscriptions::subscriptions(rpc_writer& out, json_text capabilities)
    : out_(out), capabilities_(std::move(capabilities)) {
  if (out_.modern()) listen();
}

void subscriptions::follow(std::set<std::string> uris) {
  if (!takes_subscriptions(capabilities_) || uris == uris_) return;
  uris_ = std::move(uris);
  if (out_.modern()) return listen();
  std::ranges::set_symmetric_difference(uris_, told_, std::inserter(due_, due_.end()));
  send_due_requests();
}

void subscriptions::change(const std::map<std::string, bool>& changes) {
  if (!takes_subscriptions(capabilities_)) return;
  bool differs = false;
  for (const auto& [uri, is_wanted] : changes) {
    if (is_wanted ? !uris_.insert(uri).second : uris_.erase(uri) == 0) continue;
    differs = true;
    if (!out_.modern()) due_.insert(uri);
  }
  if (differs) out_.modern() ? listen() : send_due_requests();
}

void subscriptions::subscribe_again() {
  if (out_.modern()) return;
  for (const auto& uri : uris_) told_.erase(uri);
  due_.insert(uris_.begin(), uris_.end());
  send_due_requests();
}

void subscriptions::send_due_requests() {
  constexpr std::size_t most_open = 16;
  for (auto uri = due_.begin(); uri != due_.end() && open_.size() < most_open;) {
    if (std::ranges::any_of(open_, [&](const auto& open) { return open.second == *uri; })) {
      ++uri;
      continue;
    }
    if (const bool wanted = uris_.contains(*uri); wanted != told_.contains(*uri)) {
      const auto* method = wanted ? "resources/subscribe" : "resources/unsubscribe";
      open_.emplace(out_.request(method, {R"("uri":)", json_string(*uri)}), *uri);
      if (wanted)
        told_.insert(*uri);
      else
        told_.erase(*uri);
    }
    uri = due_.erase(uri);
  }
}

void subscriptions::listen() {
  object_writer filter;
  for (const std::string list : {"tools", "resources", "prompts"})
    if (json_view{capabilities_}[list]["listChanged"].is_true())
      filter.raw(list + "ListChanged", "true");
  std::string uris;
  for (const auto& uri : uris_) append_json_string(uris += uris.empty() ? '[' : ',', uri);
  if (!uris.empty()) filter.raw("resourceSubscriptions", uris + ']');

  // The new listen goes first, so that no change falls between the two.
  const auto previous = std::exchange(listen_, 0);
  if (const auto text = filter.str(); text != "{}")
    listen_ = out_.request("subscriptions/listen", {R"("notifications":)", text});
  if (previous != 0) out_.cancel(previous, "replaced");
  listen_again_at_ = never;
}

std::set<std::string> subscriptions::requested_by(request_id id) const {
  if (id == listen_) return uris_;
  const auto found = open_.find(id);
  if (found == open_.end() || !told_.contains(found->second)) return {};
  return {found->second};
}

bool subscriptions::on_reply(request_id id, const reply& answer, time_point now) {
  if (id == listen_) {
    listen_ = 0;
    if (answer || rpc_code_of(answer.error()) != rpc_code::method_not_found) on_listen_ended(now);
    return true;
  }
  if (open_.erase(id) == 0) return false;
  send_due_requests();
  return true;
}

void subscriptions::on_cancelled(request_id id, time_point now) {
  if (id != 0 && id == listen_) on_listen_ended(now);
}

void subscriptions::on_listen_ended(time_point now) {
  listen_ = 0;
  // One that had lasted was ended by a deployment or a proxy, not refused.
  if (now - std::exchange(last_ended_, now) > pause_ + 10s) pause_ = 0ms;
  pause_ = std::clamp<std::chrono::milliseconds>(pause_ * 2, 500ms, 1min);
  listen_again_at_ = now + pause_;
}

bool subscriptions::on_deadline(time_point now) {
  if (now < listen_again_at_) return false;
  listen();
  return true;
}

}  // namespace troupe::protocol
