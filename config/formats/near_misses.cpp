#include "config/formats/near_misses.hpp"

#include "config/values/word_list.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

struct restricting_fields {
  /// In lower case, without `_` and `-`.
  std::string_view names;
  /// The values with which they limit nothing.
  std::string_view idle_values;
};

constexpr restricting_fields restricting_table[] = {
    {"disabledtools,excludetools,excludedtools,blockedtools,deniedtools,denytools,disallowedtools,"
     "hiddentools,forbiddentools,disabledservers,disabledmcpservers,deniedmcpservers,filters,"
     "filter,"
     "toolfilter,toolfilters,exclude,deny,denied,denylist,block,blocked,blocklist,blacklist",
     "[],{}"},
    {"enabledtools,includetools,includedtools,allowedtools,allowtools,allowedmcpservers,tools,"
     "onlytools,include,allow,allowed,allowlist,whitelist",
     R"(["*"],"*",{})"},
    {"disabled,disable,isdisabled,sandboxenabled,sandbox,readonly,hidenewtools", "false"},
    {"enabled,enable,isenabled,active,isactive,inheritenv,inheritenvironment,enableprojectconfig",
     "true"},
    {"envpolicy,envliteralkeys,headerpolicy,issuer,callspersecond,share,sharing,roots,root,node,"
     "memorylimit",
     ""},
};

/// Shorter names are too close to other words, as `node` is to `note`.
constexpr std::size_t shortest_misspelt = 7;

}  // namespace

bool seems_to_restrict(std::string_view key, protocol::json_view value) {
  auto plain = protocol::lower_case(key);
  std::erase_if(plain, [](char c) { return protocol::is_one_of(c, "_- "); });
  if (value.is_null() || plain.starts_with("//")) return false;
  std::vector<std::string> candidates;
  for (const auto& row : restricting_table)
    for (const auto name : split(row.names, ","))
      // The lengths rule out abbreviations, which `nearest` would accept.
      if (name == plain || (name.size() >= shortest_misspelt && plain.size() + 2 >= name.size()))
        candidates.emplace_back(name);
  const auto meant = protocol::nearest(plain, candidates);
  std::string text{value.text()};
  std::erase_if(text, [](char c) { return protocol::is_one_of(c, " \t\r\n"); });
  return std::ranges::any_of(restricting_table, [&](const restricting_fields& row) {
    return is_listed(meant, row.names) && !is_listed(text, row.idle_values);
  });
}

}  // namespace troupe::configuration
