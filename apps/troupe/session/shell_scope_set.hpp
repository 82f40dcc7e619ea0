#pragma once

#include <string>
#include <vector>

#include <troupe/scope.hpp>

namespace troupe::cli {

/// The scopes that the user has opened, and the one that commands use.
class shell_scope_set {
 public:
  /// An open scope, and the name of its parent.
  struct member {
    troupe::scope scope;
    /// Empty for the main scope.
    std::string parent;
  };

  explicit shell_scope_set(const troupe::scope& main) : members_{{main, {}}}, current_(main) {}

  /// In the order of opening, so the main scope comes first.
  const std::vector<member>& members() const { return members_; }
  std::vector<std::string> names() const;
  const troupe::scope& current() const { return current_; }
  bool at_main() const { return current_.name() == members_.front().scope.name(); }

  /// An empty `parent` is the main scope. A scope that is open already keeps its view.
  result<void> open(const std::string& name, const std::string& parent);
  result<void> use(const std::string& name);
  /// Closing the current scope makes the main one current.
  result<void> close(const std::string& name);

 private:
  result<troupe::scope> find(const std::string& name) const;

  std::vector<member> members_;
  troupe::scope current_;
};

}  // namespace troupe::cli
