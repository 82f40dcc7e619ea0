#include "protocol/gateway/client_view.hpp"

#include <algorithm>
#include <set>

#include "protocol/gateway/apps.hpp"
#include "protocol/gateway/instructions.hpp"
#include "protocol/gateway/resource_map.hpp"
#include "protocol/gateway/search_tools.hpp"
#include "protocol/gateway/translate.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/models/names.hpp"
#include "protocol/serving/results.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::protocol {
namespace {

constexpr std::string_view catalog_prefix = "mcp__";

/// The definition with a name and a schema that those providers take.
std::string repaired_definition(std::string definition, provider_set providers) {
  if (providers == 0) return definition;
  const json_view whole{definition};
  const auto schema = whole["inputSchema"];
  const auto repaired = repair_schema(unchecked_json(std::string{schema.text()}), providers);
  return with_member(json_view{with_value(whole, schema, repaired.schema.text())}, "name",
                     tool_name_for_model(whole["name"].string().value_or("")));
}

}  // namespace

provider_set providers_of_client(const gateway_settings& rules, std::string_view client_name) {
  provider_set providers = 0;
  for (const auto& [pattern, provider] : rules.repair_schemas)
    if (matches_pattern(pattern, client_name)) providers |= providers_named(provider);
  return providers;
}

std::string catalog_name_of(std::string_view merged_name) {
  return std::string{catalog_prefix}.append(merged_name);
}

bool client_view::may_use(std::string_view server, std::string_view name) const {
  return covers(server) && allows(allow, server, name) && scope->allows(server, name);
}

bool client_view::reaches(std::string_view server) const {
  return may_use(server) || std::ranges::any_of(tools->entries, [&](const catalog::entry& item) {
           return tools->source_of(item).server == server && may_call(item);
         });
}

bool client_view::may_call(const catalog::entry& item) const {
  const auto& server = tools->source_of(item).server;
  return covers(server) && allows(allow, server, tools->tool_of(item).own_name) &&
         scope->is_allowed(*tools, item) && (sees_hidden || scope->is_granted(*tools, item));
}

const tool_offer* client_view::only_offer() const {
  const auto found = std::ranges::find(tools->sources, only_server, &catalog_source::server);
  return found != tools->sources.end() ? found->offer.get() : nullptr;
}

bool client_view::is_unrestricted() const {
  const auto* offer = only_offer();
  const auto limits = [](const tool_filter& filter) { return filter != tool_filter{}; };
  return offer != nullptr && !offer->is_filtered && allows(allow, only_server, {}) &&
         std::ranges::none_of(scope->filters, limits);
}

std::set<std::string_view> client_view::ambiguous_apps() const {
  std::map<std::string_view, std::uint32_t> first_source;
  std::set<std::string_view> ambiguous;
  for (const auto& item : tools->entries) {
    const auto& uri = tools->tool_of(item).app_uri;
    if (uri.empty() || !may_call(item)) continue;
    if (resource_map::looks_qualified(uri) ||
        first_source.emplace(uri, item.source).first->second != item.source)
      ambiguous.insert(uri);
  }
  return ambiguous;
}

bool client_view::is_deferred(const catalog::entry& item) const {
  return only_server.empty() && tools->source_of(item).deferred &&
         !scope->selected.contains(item.name);
}

const catalog::entry* client_view::find_tool(std::string_view name) const {
  const auto* item =
      only_server.empty() ? tools->find(catalog_name_of(name)) : tools->find(only_server, name);
  if (item == nullptr && takes_aliases && looks_like_alias(name))
    for (const auto& each : tools->entries)
      if (covers(tools->source_of(each).server) &&
          name == tool_name_for_model(only_server.empty() ? each.name.substr(catalog_prefix.size())
                                                          : tools->tool_of(each).own_name))
        item = &each;
  return item != nullptr && may_call(*item) ? item : nullptr;
}

result<json_text> client_view::own_arguments(const server_item& tool,
                                             const json_text& arguments) const {
  const auto* item = tools->find(tool.server, tool.name);
  if (item == nullptr) return error{errc::usage, "the tool is no longer on offer"};
  const auto& definition = tools->tool_of(*item).definition;
  return restore_arguments(slice(definition, json_view{definition}["inputSchema"]), arguments);
}

bool client_view::has_deferred_tools() const {
  return std::ranges::any_of(tools->entries,
                             [&](const auto& item) { return is_deferred(item) && may_call(item); });
}

std::string client_view::definition_of(const catalog::entry& item,
                                       const std::set<std::string_view>& ambiguous) const {
  const auto& offered = tools->tool_of(item);
  const auto name = std::string_view{item.name}.substr(catalog_prefix.size());
  // Troupe runs the task, and a client that saw the demand for one would refuse to call the tool.
  auto renamed = offered.needs_task ? with_member(offered.definition, "name", name, {"execution"})
                                    : with_member(offered.definition, "name", name);
  if (!ambiguous.contains(offered.app_uri)) return renamed;
  return with_app_uri(json_view{renamed},
                      resource_map::qualified(tools->source_of(item).server, offered.app_uri));
}

std::string client_view::tools_list(provider_set repair_for) const {
  std::string listed = "[]";
  if (const auto* only = only_offer()) {
    for (const auto* tool : only->in_listed_order())
      if (find_tool(tool->own_name) != nullptr)
        append_element(listed,
                       repaired_definition(std::string{tool->definition.text()}, repair_for));
    return listed;
  }
  const auto ambiguous = ambiguous_apps();
  std::set<std::string_view> deferred;
  for (const auto& item : tools->entries) {
    if (!may_call(item) || (tools->tool_of(item).is_app_only && !shows_apps)) continue;
    if (is_deferred(item))
      deferred.insert(tools->source_of(item).server);
    else
      append_element(listed, repaired_definition(definition_of(item, ambiguous), repair_for));
  }
  if (!deferred.empty()) {
    append_element(listed, call_tool_definition());
    append_element(listed, search_tool_definition(deferred));
  }
  return listed;
}

std::string client_view::tool_search(std::string_view query) const {
  const auto found = search_catalog(*tools, query, [this](const catalog::entry& item) {
    return may_call(item) && !tools->tool_of(item).is_app_only;
  });
  return search_tool_result(found,
                            [this, ambiguous = ambiguous_apps()](const catalog::entry& item) {
                              return definition_of(item, ambiguous);
                            });
}

/// Names are given out over all servers, so that they are the same whatever a token allows.
std::vector<client_view::named_prompt> client_view::prompts(const server_lists& lists) const {
  std::vector<named_prompt> all;
  for (const auto& [server, kinds] : lists) {
    const auto& items = kinds.at(static_cast<std::size_t>(list_kind::prompts));
    if (!items || !covers(server)) continue;
    for (const auto& item : *items)
      if (const auto name = json_view{item}["name"].string())
        all.push_back({*name, {server, *name}, item});
  }
  if (only_server.empty()) {
    std::vector<tool_origin> origins;
    origins.reserve(all.size());
    for (const auto& prompt : all) origins.push_back({prompt.origin.server, prompt.origin.name});
    const auto names = catalog_names(origins);
    for (std::size_t index = 0; index < all.size(); ++index)
      all[index].name = names[index].substr(catalog_prefix.size());
  }
  return all;
}

std::string client_view::prompts_list(const server_lists& lists) const {
  std::string listed = "[]";
  for (const auto& prompt : prompts(lists))
    if (may_use(prompt.origin.server, prompt.origin.name))
      append_element(listed, with_member(prompt.definition, "name", prompt.name));
  return listed;
}

prompt_index client_view::index_prompts(const server_lists& lists) const {
  prompt_index index;
  for (auto& prompt : prompts(lists))
    index.emplace(std::move(prompt.name), std::move(prompt.origin));
  return index;
}

std::string client_view::instructions() const {
  std::vector<server_instructions> all;
  for (const auto& source : tools->sources) {
    const auto& own = source.offer->instructions;
    if (own.empty() || !reaches(source.server)) continue;
    if (!only_server.empty()) return own;
    all.push_back({source.server, own});
  }
  return merge_instructions(all).text;
}

}  // namespace troupe::protocol
