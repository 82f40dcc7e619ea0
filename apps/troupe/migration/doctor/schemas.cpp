#include "apps/troupe/migration/doctor/findings.hpp"
#include "apps/troupe/syntax/command.hpp"
#include "protocol/json/view.hpp"
#include "protocol/models/schema_repair.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::diagnosis {

std::vector<finding> examine_tool(const tool& offered) {
  constexpr std::size_t longest_shown = 128;
  const auto schema =
      protocol::slice(offered.definition, protocol::json_view{offered.definition}["inputSchema"]);
  const auto flaws = protocol::repair_schema(schema, protocol::provider::all).flaws;

  std::vector<finding> found;
  found.reserve(flaws.size());
  const auto name = in_quotes(offered.own_name.substr(0, longest_shown));
  for (const auto& [what, where] : flaws)
    found.push_back(
        {"refused_schema", false,
         std::string{"the tool "}.append(name).append(" has ").append(what) +
             (where.empty() ? ""
                            : " (" + protocol::escape_line(where.substr(0, longest_shown)) + ')'),
         "one such tool fails the whole request; add " + name +
             R"( to "disabledTools", or use "troupe serve" with "gateway.repairSchemas")"});
  return found;
}

}  // namespace troupe::cli::diagnosis
