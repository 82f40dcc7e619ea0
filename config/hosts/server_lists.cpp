#include "config/hosts/server_lists.hpp"

#include <algorithm>

#include "config/values/placeholders.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::configuration {
namespace {

/// The scheme and host in lower case, and the rest.
std::pair<std::string, std::string> origin_and_path(const std::string& url) {
  const auto scheme = url.find("://");
  const auto path =
      std::min(url.find_first_of("/?#", scheme == std::string::npos ? 0 : scheme + 3), url.size());
  return {protocol::lower_case(url.substr(0, path)), url.substr(path)};
}

bool matches_url(const std::string& pattern, const std::string& url) {
  const auto [wanted_origin, wanted_path] = origin_and_path(pattern);
  const auto [origin, path] = origin_and_path(url);
  return protocol::matches_pattern(wanted_origin, origin) &&
         (wanted_path.empty() || protocol::matches_pattern(wanted_path, path) ||
          protocol::matches_pattern(wanted_path, path + '/'));
}

}  // namespace

void server_access_lists::join(const server_access_lists& more, bool is_managed) {
  denied.insert(denied.end(), more.denied.begin(), more.denied.end());
  only_managed = only_managed || (is_managed && more.only_managed);
  if (!more.allowed || (only_managed && !is_managed)) return;
  if (!allowed) allowed.emplace();
  allowed->insert(allowed->end(), more.allowed->begin(), more.allowed->end());
}

bool server_access_lists::admit(const server_config& entry, const string_map& environment) const {
  const auto filled = [&](const std::string& text) {
    return replace_placeholders(value_syntax::claude_code, text, [&](const placeholder& found) {
      const auto value = environment.find(found.name);
      return value != environment.end() ? value->second
                                        : std::string{found.fallback.value_or(found.text)};
    });
  };
  auto words = entry.args;
  words.insert(words.begin(), entry.command);
  const bool is_local = entry.transport == transport_kind::stdio;
  const auto names_a_target = [&](const server_matcher& item) {
    return is_local ? !item.command.empty() : !item.url.empty();
  };
  const auto has_target = [&](const server_matcher& item) {
    return names_a_target(item) &&
           (is_local ? std::ranges::equal(item.command, words, {}, filled, filled)
                     : matches_url(filled(item.url), filled(entry.url)));
  };
  const auto has_name = [&](const server_matcher& item) { return item.name == entry.name; };

  if (std::ranges::any_of(denied, has_name) || std::ranges::any_of(denied, has_target))
    return false;
  if (!allowed) return true;
  return std::ranges::any_of(*allowed, names_a_target) ? std::ranges::any_of(*allowed, has_target)
                                                       : std::ranges::any_of(*allowed, has_name);
}

}  // namespace troupe::configuration
