#include "services/daemon/copy_access.hpp"

#include <algorithm>
#include <map>

#include "config/policy/effective_criteria.hpp"
#include "config/policy/sharing.hpp"
#include "protocol/json/array.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe::services {

using daemon::running_copy;

namespace {

std::vector<std::string> reasons_not_shared(const actors::server_copy& one,
                                            const actors::server_copy& other) {
  const auto terms = [](const actors::server_spec& spec) {
    auto made = configuration::effective_sharing_criteria(spec.policy, spec.entry, spec.project_dir,
                                                          *spec.environment);
    // The entry in a spec no longer names its file, so the folder is taken from the spec.
    if (!made.command_dir.empty()) made.command_dir = spec.command_dir;
    return made;
  };
  auto found = configuration::differences(terms(*one.spec), terms(*other.spec));
  if (!one.roots.empty() && !other.roots.empty() &&
      !configuration::same_roots(one.roots, other.roots))
    found.emplace_back("the roots");
  if (one.spec->client.relayed != other.spec->client.relayed)
    found.emplace_back("its clients' capabilities");
  if (found.empty() && !one.credentials_digest.empty() && !other.credentials_digest.empty() &&
      one.credentials_digest != other.credentials_digest)
    found.emplace_back("what its !command printed");
  if (configuration::share_of(one.spec->entry) == share_mode::session)
    found.emplace_back("its client (share: session)");
  else if (found.empty() && (one.owner || other.owner))
    found.emplace_back("the client that has written to it");
  else if (found.empty())
    found.emplace_back(one.spec->entry.env_file.empty() ? "the roots or its folder"
                                                        : "its envFile");
  return found;
}

const char* owner_name(const actors::client_identity& owner) {
  if (owner.is_command()) return "commands";
  return owner.kind == actors::client_kind::chat ? "chat" : "relay";
}

std::vector<running_copy> by_name(const std::vector<actors::server_copy>& copies,
                                  std::uint64_t viewer, const std::string& viewers_project) {
  std::map<std::string, std::vector<const actors::server_copy*>> groups;
  for (const auto& copy : copies)
    for (const auto& [project, name] : copy.known_as)
      if (auto& group = groups[name]; group.empty() || group.back() != &copy)
        group.push_back(&copy);

  std::vector<running_copy> all;
  for (const auto& [name, group] : groups) {
    auto own = std::ranges::find_if(
        group, [&](const auto* copy) { return std::ranges::count(copy->clients, viewer) > 0; });
    if (own == group.end())
      own = std::ranges::find_if(group,
                                 [wanted = std::pair{viewers_project, name}](const auto* copy) {
                                   return std::ranges::count(copy->known_as, wanted) > 0;
                                 });
    const auto* reference = own != group.end() ? *own : group.front();
    for (const auto* copy : group) {
      auto& added = all.emplace_back(running_copy{copy->id, copy->info, {}, copy->clients});
      added.info.name = name;
      if (copy->owner) added.owner = owner_name(*copy->owner);
      for (const auto& [project, known] : copy->known_as)
        if (known == name) added.projects.push_back(project);
      if (copy != reference) added.differences = reasons_not_shared(*copy, *reference);
    }
  }
  return all;
}

}  // namespace

pending<std::vector<running_copy>> list_copies(const host& owner, std::uint64_t viewer,
                                               const std::string& project) {
  const auto& inner = runtime_of(owner);
  return inner->ask<std::vector<running_copy>, std::vector<actors::server_copy>>(
      inner->supervisor(), actors::list_instances{},
      [viewer, project](const std::vector<actors::server_copy>& copies) {
        return by_name(copies, viewer, project);
      });
}

pending<std::string> log_of_copy(const host& owner, std::uint64_t copy) {
  const auto& inner = runtime_of(owner);
  return inner->ask<std::string>(inner->supervisor(), actors::control_copy{copy});
}

pending<void> reconnect_copy(const host& owner, std::uint64_t copy) {
  const auto& inner = runtime_of(owner);
  return inner->ask<void, std::string>(
      inner->supervisor(), actors::control_copy{copy, actors::control_copy::action::reconnect});
}

pending<void> stop_copy(const host& owner, std::uint64_t copy) {
  const auto& inner = runtime_of(owner);
  return inner->ask<void, std::string>(
      inner->supervisor(), actors::control_copy{copy, actors::control_copy::action::stop});
}

pending<std::string> tools_of_copy(const host& owner, std::uint64_t copy) {
  const auto& inner = runtime_of(owner);
  return inner->ask<std::string, actors::server_report>(
      inner->supervisor(), actors::describe_copy{copy}, [](const actors::server_report& report) {
        if (!report.facts.offer) return std::string{"[]"};
        return protocol::array_of(
            report.facts.offer->tools,
            [](const protocol::offered_tool& tool) { return std::string{tool.definition.text()}; });
      });
}

/// The endpoint stands in for a scope, so that no client's workspace learns of the call.
std::shared_ptr<void> call_copy(const host& owner, std::uint64_t copy, copy_request asked,
                                std::function<void(result<json_text>)> done) {
  const auto& inner = runtime_of(owner);
  const error stopped{errc::server_removed, "has stopped"};
  const auto endpoint = actors::mailboxless_endpoint::open<actors::call_ended>(
      inner->system(), [done, stopped](actors::call_ended& ended) {
        done(ended.returned == actors::return_reason::none ? std::move(ended.outcome) : stopped);
      });
  const protocol::call_request request{.method = std::move(asked.method),
                                       .tool = std::move(asked.tool),
                                       .body = std::move(asked.body),
                                       .client = protocol::operator_client};
  endpoint->request<actors::server_report>(
      inner->supervisor(), endpoint->next_ticket(), actors::describe_copy{copy},
      [weak = std::weak_ptr{endpoint}, request, done = std::move(done),
       stopped](const result<actors::server_report>& report) {
        const auto self = weak.lock();
        if (!self || !report || !report->server) return done(stopped);
        self->send(report->server, actors::forward_call{self->next_ticket(), request});
      });
  return {endpoint.get(), [endpoint](void*) { endpoint->close(); }};
}

}  // namespace troupe::services
