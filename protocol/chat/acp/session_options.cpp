#include "protocol/chat/acp/session_options.hpp"

#include "protocol/chat/values.hpp"

namespace troupe::protocol {
namespace {

json_view option_of(json_view session, std::string_view category) {
  for (const auto& [index, option] : session["configOptions"].elements())
    if (option["category"].is(category)) return option;
  return {};
}

/// The values may stand in groups.
std::vector<model_info> values_of(json_view option) {
  std::vector<model_info> values;
  for (const auto& [index, each] : option["options"].elements()) {
    if (each["value"].is_string())
      values.push_back({string_of(each["value"]), string_of(each["name"])});
    for (auto& grouped : values_of(each)) values.push_back(std::move(grouped));
  }
  return values;
}

acp_setting set_option(json_view option, const std::string& value) {
  return {"session/set_config_option", {{"configId", string_of(option["id"])}, {"value", value}}};
}

/// Sets the first of `names` that the agent has. Copilot's ids are URLs that end in `#NAME`.
std::optional<acp_setting> set_mode(json_view session, std::initializer_list<std::string> names) {
  for (const auto& name : names) {
    const auto fits = [&](const std::string& id) {
      return id == name || (name.starts_with('#') && id.ends_with(name));
    };
    for (const auto& [index, mode] : session["modes"]["availableModes"].elements())
      if (auto id = string_of(mode["id"]); fits(id))
        return acp_setting{"session/set_mode", {{"modeId", std::move(id)}}};
    for (const auto* category : {"mode", "collaboration_mode"})
      for (const auto& value : values_of(option_of(session, category)))
        if (fits(value.id)) return set_option(option_of(session, category), value.id);
  }
  return std::nullopt;
}

}  // namespace

std::vector<model_info> acp_models(json_view session) {
  auto models = values_of(option_of(session, "model"));
  if (models.empty())
    for (const auto& [index, model] : session["models"]["availableModels"].elements())
      models.push_back({string_of(model["modelId"]), string_of(model["name"])});
  return models;
}

result<std::vector<acp_setting>> acp_settings(json_view session, const std::string& model,
                                              const std::string& effort, chat_mode mode) {
  std::vector<acp_setting> settings;
  // Codex has a second option for planning, whose other value is `default`.
  if (auto asking = set_mode(session, {"read-only", "default", "ask", "#agent"}))
    settings.push_back(std::move(*asking));
  if (const auto planning = option_of(session, "collaboration_mode");
      planning["currentValue"].is("plan") && mode != chat_mode::plan)
    settings.push_back(set_option(planning, "default"));
  if (mode == chat_mode::plan) {
    auto planning = set_mode(session, {"plan", "#plan", "architect"});
    if (!planning) return error{errc::usage, "has no plan mode"};
    settings.push_back(std::move(*planning));
  }
  if (const auto option = option_of(session, "model"); !model.empty())
    settings.push_back(option.empty() ? acp_setting{"session/set_model", {{"modelId", model}}}
                                      : set_option(option, model));
  if (effort.empty()) return settings;
  const auto option = option_of(session, "thought_level");
  if (option.empty()) return error{errc::usage, "has no setting for the effort of this model"};
  settings.push_back(set_option(option, effort));
  return settings;
}

}  // namespace troupe::protocol
