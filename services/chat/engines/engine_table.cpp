#include "services/chat/engines/engine_table.hpp"

#include <algorithm>

#include "protocol/text/text.hpp"
#include "services/chat/engines/acp/agents.hpp"
#include "services/chat/engines/claude/driver.hpp"
#include "services/chat/engines/opencode/driver.hpp"

namespace troupe::services {

const std::vector<engine_definition>& built_in_engines() {
  static const std::vector<engine_definition> table{
      claude_definition(), opencode_definition(), codex_definition(),
      gemini_definition(), copilot_definition(),  qwen_definition(),
  };
  return table;
}

const engine_definition* find_engine(std::string_view name) {
  const auto found = std::ranges::find(built_in_engines(), name, &engine_definition::name);
  return found != built_in_engines().end() ? &*found : nullptr;
}

const engine_definition* find_engine(const std::string& name, const settings& rules) {
  static const auto other_agent = other_acp_definition();
  const auto* built_in = find_engine(name);
  const auto entry = rules.engines.find(name);
  const bool is_acp = entry != rules.engines.end() && !entry->second.protocol.empty();
  // Only the built-in engines that speak ACP cannot fork.
  return is_acp && (built_in == nullptr || built_in->can_fork) ? &other_agent : built_in;
}

string_map folder_variables(const engine_definition& engine, const engine_setup& setup) {
  return setup.is_system_account ? string_map{} : engine.folder_variables(setup);
}

bool is_engine_session(std::string_view engine, std::string_view name) {
  // Anything shorter could be the beginning of another file's name.
  constexpr std::size_t fewest_characters = 24;
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  };
  return find_engine(engine) != nullptr && name.size() >= fewest_characters &&
         std::ranges::all_of(name, is_plain);
}

result<bool> delete_engine_session(const std::string& engine, const std::string& account_dir,
                                   const std::string& session) {
  try {
    const auto* definition = find_engine(engine);
    return definition != nullptr && definition->delete_session(account_dir, session);
  } catch (const std::exception& failure) {
    return error{errc::config,
                 protocol::escape_line("the engine's session " + session + " is still in " +
                                       account_dir + ": " + failure.what())};
  }
}

}  // namespace troupe::services
