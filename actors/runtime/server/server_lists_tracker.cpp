#include "actors/runtime/server/server_lists_tracker.hpp"

#include <algorithm>

#include "protocol/json/writer.hpp"

namespace troupe::actors {

server_lists_tracker::~server_lists_tracker() {
  for (const auto& [address, uris] : followers_)
    if (const auto follower = caf::actor_cast<gateway_actor>(address)) demonitor(follower);
}

void server_lists_tracker::restore(const transports::server_record& stored) {
  auto cached = cache_.restore(stored);
  auto& facts = reporter_.edit_quietly();
  if (cached && !facts.offer) {
    tools_.set_identity(cache_.identity());
    take_tools(std::move(*cached), stored.instructions, true);
  }
  if (facts.offer && facts.offer->cached) cache_.restore_lists(facts);
  facts.is_modern = facts.is_modern || cache_.era() == protocol::era::modern;
}

void server_lists_tracker::on_session_established(const protocol::server_identity& server,
                                                  bool mirrors_arguments) {
  const auto identity = protocol::object_writer{}
                            .raw("capabilities", server.capabilities.text())
                            .raw("serverInfo", server.info.text())
                            .finish();
  tools_.set_identity(identity);
  cache_.set_identity(identity);
  tools_.set_mirroring(mirrors_arguments);
  instructions_ = server.instructions;
  announced_load_ = 0;
  is_session_informed_ = false;
}

void server_lists_tracker::on_tools_announced(const protocol::session& session, bool during_call) {
  tools_.on_announced(during_call);
  announced_load_ = session.list(list_kind::tools).requested() + 1;
}

void server_lists_tracker::on_tools_loaded(protocol::list_items definitions, bool is_first) {
  const auto before = tools_.offer();
  take_tools(std::move(definitions), instructions_, false);
  // An owned process may list tools that its owner's writes added, which the next client lacks.
  if (!reporter_.facts().owner && (is_first || tools_.offer() != before))
    cache_.save(*tools_.offer());
}

void server_lists_tracker::on_list_loaded(list_kind kind, protocol::list_items items) {
  const auto index = static_cast<std::size_t>(kind);
  const auto& facts = reporter_.facts();
  const auto& known = facts.lists.at(index);
  if (known ? *known != items : !items.empty())
    reporter_.edit().lists.at(index) = std::make_shared<protocol::list_items>(std::move(items));
  if (!facts.known_lists.contains(kind)) reporter_.edit().known_lists.insert(kind);
  if (!facts.owner) cache_.save(kind, known);
}

void server_lists_tracker::take_tools(protocol::list_items definitions,
                                      const std::string& instructions, bool cached) {
  for (const auto& warning :
       tools_.on_listed(std::move(definitions), instructions, spec_.entry, cached))
    reporter_.log(log_level::warning, warning);
  if (reporter_.facts().offer != tools_.offer()) reporter_.edit().offer = tools_.offer();
}

void server_lists_tracker::set_follower(const gateway_actor& follower, const follow_uris& request) {
  const auto [at, is_new] = followers_.try_emplace(follower.address());
  if (is_new) monitor(follower);
  auto& uris = at->second;
  const auto replaced = request.keeps_earlier ? std::set<std::string>{} : std::exchange(uris, {});
  for (const auto& uri : request.uris)
    if (uris.insert(uri).second) count_follower(uri, true);
  for (const auto& uri : request.dropped)
    if (uris.erase(uri) > 0) count_follower(uri, false);
  for (const auto& uri : replaced) count_follower(uri, false);
}

bool server_lists_tracker::remove_follower(const caf::actor_addr& ended) {
  const auto gone = followers_.extract(ended);
  if (!gone) return false;
  for (const auto& uri : gone.mapped()) count_follower(uri, false);
  return true;
}

void server_lists_tracker::count_follower(const std::string& uri, bool follows) {
  auto& count = follower_counts_[uri];
  if (follows ? ++count > 1 : --count > 0) return;
  if (!follows) follower_counts_.erase(uri);
  if (!listed_uris_.contains(uri)) changes_[uri] = follows;
}

void server_lists_tracker::update_subscriptions(protocol::session& session, bool follows_all) {
  const auto& listed = reporter_.facts().lists.at(static_cast<std::size_t>(list_kind::resources));
  listed_uris_.clear();
  if (follows_all && listed)
    for (const auto& definition : *listed)
      if (auto uri = protocol::json_view{definition}["uri"].string())
        listed_uris_.insert(std::move(*uri));
  auto uris = listed_uris_;
  for (const auto& [uri, count] : follower_counts_) uris.insert(uri);
  changes_.clear();
  is_session_informed_ = true;
  session.follow_resources(std::move(uris));
  report_subscriptions(session);
}

void server_lists_tracker::apply_changes(protocol::session& session, bool follows_all,
                                         time_point now) {
  constexpr std::size_t most_without_pause = 64;
  constexpr std::chrono::milliseconds pause{100};
  if (!is_session_informed_) return update_subscriptions(session, follows_all);
  if (changes_.empty()) return;
  if (session.followed_resources().size() <= most_without_pause)
    return report_subscriptions(session);
  if (!session.out().modern()) send_changes(session);
  report_at_ = std::min(report_at_, now + pause);
}

void server_lists_tracker::send_changes(protocol::session& session) {
  session.change_followed_resources(std::exchange(changes_, {}));
}

void server_lists_tracker::report_subscriptions(protocol::session& session) {
  send_changes(session);
  report_at_ = never;
  const auto& followed = session.followed_resources();
  const auto& reported = reporter_.facts().subscriptions;
  if (reported ? std::ranges::equal(*reported, followed) : followed.empty()) return;
  reporter_.edit().subscriptions =
      std::make_shared<std::vector<std::string>>(followed.begin(), followed.end());
}

void server_lists_tracker::forget_changes() {
  changes_.clear();
  is_session_informed_ = false;
  report_at_ = never;
}

}  // namespace troupe::actors
