#include "apps/troupe/session/shell_scope_set.hpp"

#include "apps/troupe/syntax/command.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {

std::vector<std::string> shell_scope_set::names() const {
  std::vector<std::string> all;
  all.reserve(members_.size());
  for (const auto& each : members_) all.push_back(each.scope.name());
  return all;
}

result<troupe::scope> shell_scope_set::find(const std::string& name) const {
  for (const auto& each : members_)
    if (each.scope.name() == name) return each.scope;
  return usage_error("no scope " + in_quotes(name) + " is open" +
                     protocol::suggestion(name, names()));
}

result<void> shell_scope_set::open(const std::string& name, const std::string& parent) {
  if (name.empty()) return usage_error("a scope needs a name");
  const auto origin = parent.empty() ? members_.front().scope : find(parent);
  if (!origin) return origin.error();
  if (!find(name)) members_.push_back({origin->open_child(name), origin->name()});
  return {};
}

result<void> shell_scope_set::use(const std::string& name) {
  const auto found = find(name);
  if (!found) return found.error();
  current_ = *found;
  return {};
}

result<void> shell_scope_set::close(const std::string& name) {
  const auto found = find(name);
  if (!found) return found.error();
  if (name == members_.front().scope.name()) return usage_error("the main scope stays open");
  found->close();
  if (current_.name() == name) current_ = members_.front().scope;
  std::erase_if(members_, [&](const member& each) { return each.scope.name() == name; });
  return {};
}

}  // namespace troupe::cli
