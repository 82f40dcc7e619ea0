#include "apps/troupe/migration/doctor/tool_tokens.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "apps/troupe/syntax/command.hpp"
#include "apps/troupe/terminal/style.hpp"
#include "config/paths.hpp"
#include "protocol/gateway/client_view.hpp"
#include "protocol/gateway/search_tools.hpp"
#include "protocol/json/view.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::diagnosis {
namespace {

constexpr std::size_t bytes_in_a_token = 4;

/// Without the white space between tokens, which no host sends on.
std::size_t compact_size(std::string_view json) {
  std::size_t size = 0;
  bool in_string = false;
  bool escaped = false;
  for (const char c : json) {
    if (c == '"' && !escaped) in_string = !in_string;
    escaped = c == '\\' && !escaped;
    if (in_string || !protocol::is_one_of(c, " \t\r\n")) ++size;
  }
  return size;
}

std::size_t tokens_of(std::string_view name, protocol::json_view definition) {
  const auto bytes = name.size() + definition["description"].text().size() +
                     compact_size(definition["inputSchema"].text());
  return (bytes + bytes_in_a_token - 1) / bytes_in_a_token;
}

/// What a gateway lists in the place of these servers' tools.
std::size_t tokens_to_reach(const std::set<std::string_view>& deferred) {
  if (deferred.empty()) return 0;
  const auto search = protocol::search_tool_definition(deferred);
  const auto call = protocol::call_tool_definition();
  return tokens_of(protocol::search_tool_name, protocol::json_view{std::string_view{search}}) +
         tokens_of(protocol::call_tool_name, protocol::json_view{std::string_view{call}});
}

server_cost cost_of(const std::vector<tool>& tools) {
  server_cost cost;
  for (const auto& each : tools) {
    cost.tools.push_back({each.own_name, tokens_of(each.name, each.definition)});
    cost.tokens += cost.tools.back().tokens;
  }
  std::ranges::stable_sort(cost.tools, std::greater{}, &tool_cost::tokens);
  return cost;
}

/// An entry of another format has to be changed by an overlay, in a file of the same owner.
std::string file_to_change(const server_config& entry, const config& loaded) {
  if (entry.syntax == value_syntax::troupe && entry.imported_from.empty()) return entry.source;
  if (!loaded.origin || !loaded.origin->files.empty()) return {};
  if (entry.from_project) return configuration::project_config_path(loaded.project_dir);
  const auto own = configuration::user_config_path(loaded.environment.value_or(string_map{}));
  return own ? *own : std::string{};
}

}  // namespace

token_costs count_tokens(const std::map<std::string, observation>& seen, const config& loaded) {
  token_costs costs;
  std::set<std::string_view> deferred;
  for (const auto& [name, server] : seen) {
    const auto& cost = costs.servers[name] = cost_of(server.tools);
    if (!server.details.config.deferred)
      costs.total += cost.tokens;
    else if (!cost.tools.empty())
      deferred.insert(name);
  }
  const auto to_reach = tokens_to_reach(deferred);
  costs.total += to_reach;

  for (const auto& [name, cost] : costs.servers) {
    if (cost.tools.empty() || deferred.contains(name)) continue;
    auto with_this = deferred;
    with_this.insert(name);
    const auto overhead = tokens_to_reach(with_this) - to_reach;
    token_saving saving{.server = name, .tokens = cost.tokens - std::min(cost.tokens, overhead)};
    // Without its only tool, a server would be as good as off.
    if (const auto& largest = cost.tools.front();
        largest.tokens > saving.tokens && cost.tools.size() > 1)
      saving = {.server = name, .tool = largest.name, .tokens = largest.tokens};
    if (saving.tokens <= (costs.best_saving ? costs.best_saving->tokens : 0)) continue;
    saving.file = file_to_change(seen.at(name).details.config, loaded);
    costs.best_saving = std::move(saving);
  }
  return costs;
}

std::string advice_for(const token_saving& saving) {
  const auto change = saving.tool ? "add " + in_quotes(*saving.tool) + " to \"disabledTools\""
                                  : std::string{"set \"deferred\": true"};
  const auto place =
      saving.file.empty() ? "a further --config file" : protocol::escape_line(saving.file);
  return "To save about " + counted(saving.tokens, "token") + ", " + change + " for " +
         in_quotes(saving.server) + " in " + place + '.';
}

}  // namespace troupe::cli::diagnosis
