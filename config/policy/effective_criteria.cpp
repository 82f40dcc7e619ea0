#include "config/policy/effective_criteria.hpp"

#include "config/policy/inheritance.hpp"

namespace troupe::configuration {

sharing_criteria effective_sharing_criteria(const launch_policy& policy, const server_config& entry,
                                            const std::string& project_dir,
                                            const string_map& environment) {
  auto plain = entry;
  // Elsewhere the variables themselves show whether credentials are inherited.
  const bool is_global = share_of(entry) == share_mode::global;
  plain.inherit_secrets = is_global && entry.inherit_secrets;
  auto terms = sharing_criteria_of(plain, project_dir, environment);
  if (policy.avoids_project_code && !is_global) terms.entry += " without the project's code";

  const auto withheld = withheld_variables(entry, environment, policy.private_names);
  for (const auto& name : withheld) {
    const auto variable = terms.variables.find(name);
    if (variable == terms.variables.end()) continue;
    // A `!command` sees it, and so does an OAuth client that names it.
    if (runs_commands(entry) || entry.use_oauth)
      variable->second.append(1, '\0').append("withheld");
    else
      terms.variables.erase(variable);
  }
  if (!is_global)
    for (const auto& name : invalidated_variables(entry, withheld))
      terms.variables.emplace(name, invalid_secret);
  return terms;
}

}  // namespace troupe::configuration
