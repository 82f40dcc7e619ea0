#include "protocol/tools/server_tool_set.hpp"

#include <algorithm>

#include "protocol/json/view.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/filter.hpp"

namespace troupe::protocol {
namespace {

/// Why no model could be given this tool; empty if one can.
std::string_view flaw_of(json_view definition) {
  const auto name = definition["name"];
  if (!name.is_string() || name.is("")) return "it has no name";
  const auto schema = definition["inputSchema"];
  if (!schema.is_object()) return "its inputSchema is not an object";
  if (const auto type = schema["type"]; !type.empty() && !type.is("object"))
    return "its inputSchema does not describe an object";
  if (const auto properties = schema["properties"];
      !properties.empty() && !properties.is_null() && !properties.is_object())
    return "the properties of its inputSchema are not an object";
  return {};
}

/// MCP Apps had the flat key first.
std::string app_uri_of(json_view definition) {
  const auto meta = definition["_meta"];
  return meta["ui"]["resourceUri"].string().value_or(meta["ui/resourceUri"].string().value_or(""));
}

}  // namespace

bool is_app_only(json_view definition) {
  const auto visibility = definition["_meta"]["ui"]["visibility"];
  for (const auto& viewer : visibility.elements())
    if (viewer.value.is("model")) return false;
  return visibility.is_array();
}

const offered_tool* tool_offer::find(std::string_view own_name) const {
  const auto found = std::ranges::lower_bound(
      tools, own_name, {},
      [](const offered_tool& tool) -> std::string_view { return tool.own_name; });
  return found != tools.end() && found->own_name == own_name ? &*found : nullptr;
}

std::vector<const offered_tool*> tool_offer::in_listed_order() const {
  std::vector<const offered_tool*> ordered;
  ordered.reserve(tools.size());
  for (const auto& tool : tools) ordered.push_back(&tool);
  std::ranges::sort(ordered, {}, &offered_tool::position);
  return ordered;
}

server_tool_set::server_tool_set(std::shared_ptr<const tool_offer> previous, std::uint32_t restarts)
    : offer_(previous ? std::move(previous) : std::make_shared<tool_offer>()),
      provoked_(std::uint64_t{restarts} << 40),
      requested_at_(provoked_),
      listed_at_(provoked_),
      identity_(offer_->identity) {}

void server_tool_set::on_announced(bool during_call) {
  if (during_call) ++provoked_;
}

void server_tool_set::on_list_started() {
  requested_at_ = provoked_;
}

std::vector<std::string> server_tool_set::on_listed(std::vector<json_text> definitions,
                                                    const std::string& instructions,
                                                    const server_config& entry, bool cached) {
  const auto gate = requested_at_ > listed_at_ ? requested_at_ : 0;
  listed_at_ = requested_at_;

  // A cached list has been filtered already.
  auto warnings = cached ? std::vector<std::string>{} : unmatched_filters(entry, definitions);
  tool_offer next{offer_->generation + 1,
                  {},
                  entry.instructions ? instructions : "",
                  {},
                  cached,
                  identity_,
                  entry.enabled_tools || !entry.disabled_tools.empty()};
  for (const auto& definition : definitions) {
    auto name = json_view{definition}["name"].string().value_or("");
    if (!passes_filters(entry, name)) continue;
    auto mirrored =
        mirrored_arguments(mirroring_ ? json_view{definition}["inputSchema"] : json_view{});
    if (const auto flaw =
            mirrored ? flaw_of(definition) : std::string_view{mirrored.error().message};
        !flaw.empty()) {
      constexpr std::size_t longest_shown = 128;
      warnings.push_back("dropped the tool \"" + escape_line(name.substr(0, longest_shown)) +
                         "\": " + std::string{flaw});
      continue;
    }
    const auto hints = json_view{definition}["annotations"];
    const bool repeatable = hints["readOnlyHint"].is_true() ||
                            (entry.retry_idempotent && hints["idempotentHint"].is_true());
    const auto* known = offer_->find(name);
    // Few tools have either, and one search costs less than looking for each member.
    const auto has = [&](std::string_view text) {
      return definition.text().find(text) != std::string_view::npos;
    };
    const auto with_meta = has("\"_meta\"") ? json_view{definition} : json_view{};
    next.tools.push_back(
        {std::move(name), definition, repeatable, known != nullptr ? known->gate : gate,
         std::move(*mirrored), hints["readOnlyHint"].is_true(),
         has("taskSupport") && json_view{definition}["execution"]["taskSupport"].is("required"),
         is_app_only(with_meta), app_uri_of(with_meta), next.tools.size()});
  }
  std::ranges::sort(next.tools, {}, &offered_tool::own_name);
  next.raw = std::move(definitions);

  if (next.raw == offer_->raw && next.instructions == offer_->instructions &&
      next.cached == offer_->cached && next.identity == offer_->identity &&
      next.tools == offer_->tools)
    return {};
  offer_ = std::make_shared<const tool_offer>(std::move(next));
  return warnings;
}

}  // namespace troupe::protocol
