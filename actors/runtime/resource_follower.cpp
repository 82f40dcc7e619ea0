#include "actors/runtime/resource_follower.hpp"

#include <utility>
#include <vector>

#include "protocol/client/subscriptions.hpp"
#include "protocol/lifecycle/error_context.hpp"

namespace troupe::actors {
namespace {

std::optional<error> subscription_problem(const std::string& server, const snapshot& current) {
  const auto found = current.routes.find(server);
  if (found == current.routes.end()) return current.unknown_server(server);
  const auto& to = found->second;
  if (to.refusal || !to.offer || to.offer->cached) return to.refusal;
  if (protocol::takes_subscriptions(protocol::json_view{to.offer->identity}["capabilities"]))
    return std::nullopt;
  return protocol::attribute({errc::usage, "takes no subscriptions to resources"}, server, {});
}

}  // namespace

void resource_follower::add(const follow_resource& request) {
  auto& followed = servers_[request.resource.server];
  followed.uris.emplace(request.id, request.resource.uri);
  followed.uninformed.insert(request.id);
  ++followed.counts[request.resource.uri];
  followed.changed.insert(request.resource.uri);
  followed.starts = true;
}

void resource_follower::remove(const unfollow_resource& notice) {
  auto& followed = servers_[notice.server];
  const auto ended = followed.uris.extract(notice.id);
  if (!ended) return;
  followed.uninformed.erase(notice.id);
  if (--followed.counts.at(ended.mapped()) == 0) followed.counts.erase(ended.mapped());
  followed.changed.insert(ended.mapped());
}

void resource_follower::update(const snapshot& current) {
  for (auto& [name, followed] : servers_) {
    report_problem(name, followed, current);
    const auto found = current.routes.find(name);
    const auto server = found != current.routes.end() ? found->second.server : server_actor{};
    const auto before = std::exchange(followed.told, server);
    if (before != server) send(before, follow_uris{});
    const auto changed = std::exchange(followed.changed, {});
    if (!server || (changed.empty() && before == server)) continue;
    follow_uris wanted{.starts = std::exchange(followed.starts, false),
                       .keeps_earlier = before == server};
    if (wanted.keeps_earlier)
      for (const auto& uri : changed)
        (followed.counts.contains(uri) ? wanted.uris : wanted.dropped).push_back(uri);
    else
      for (const auto& [uri, count] : followed.counts) wanted.uris.push_back(uri);
    send(server, std::move(wanted));
  }
  std::erase_if(servers_, [](const auto& followed) { return followed.second.uris.empty(); });
}

void resource_follower::report_problem(const std::string& name, followed_server& followed,
                                       const snapshot& current) {
  const auto problem = subscription_problem(name, current);
  if (std::exchange(followed.problem, problem) != problem)
    for (const auto& [id, uri] : followed.uris) followed.uninformed.insert(id);
  const auto due = std::exchange(followed.uninformed, {});
  if (!problem || due.empty()) return;
  publish failures;
  for (const auto id : due)
    failures.events.emplace_back(subscription_failure{name, followed.uris.at(id), *problem, id});
  send(events_, std::move(failures));
}

}  // namespace troupe::actors
