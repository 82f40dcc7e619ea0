#include "actors/runtime/server/server_lists_tracker.hpp"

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

void server_lists_tracker::set_follower(const gateway_actor& follower,
                                        std::vector<std::string> uris) {
  if (followers_.insert_or_assign(follower.address(), std::move(uris)).second) monitor(follower);
}

void server_lists_tracker::update_subscriptions(protocol::session& session, bool follows_all) {
  const auto& listed = reporter_.facts().lists.at(static_cast<std::size_t>(list_kind::resources));
  std::set<std::string> uris;
  if (follows_all && listed)
    for (const auto& definition : *listed)
      if (auto uri = protocol::json_view{definition}["uri"].string()) uris.insert(std::move(*uri));
  for (const auto& [follower, wanted] : followers_) uris.insert(wanted.begin(), wanted.end());
  if (uris == session.followed_resources()) return;
  session.follow_resources(std::move(uris));
  const auto& followed = session.followed_resources();
  reporter_.edit().subscriptions =
      std::make_shared<std::vector<std::string>>(followed.begin(), followed.end());
}

}  // namespace troupe::actors
