#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <troupe/scope.hpp>

#include "tests/simulation/journal.hpp"

namespace troupe::simulation {

/// The limits that a scope can be given.
enum class scope_limit : std::uint8_t { none, not_server_a, no_write, no_extras, only_reads };

scope_options options_for(scope_limit limit);

/// What a scope is allowed, as the host has set it up.
struct scope_terms {
  bool open = true;
  std::vector<scope_limit> limits;
  /// The scopes whose hooks must agree.
  std::set<std::size_t> approvers;

  bool allow(const tool_id& tool) const;
};

/// Knows the most that each scope may see and call. It errs only towards allowing, where the order
/// of events inside the runtime cannot be told from outside. Scopes are numbered, from the main
/// one.
class scope_audit {
 public:
  explicit scope_audit(journal& record) : record_(record) {}

  std::size_t size() const { return viewers_.size(); }
  std::size_t open_scopes() const;
  const scope_terms& terms_of(std::size_t viewer) const { return viewers_[viewer].terms; }

  void on_opened(std::size_t parent, scope_limit limit, bool has_hook);
  void on_narrowed(std::size_t viewer, scope_limit limit);
  void on_closed(std::size_t viewer) { viewers_[viewer].terms.open = false; }

  /// The runtime is reading the tool's announcement, during a call.
  void on_hidden(const std::string& tool);
  /// The tool is in a list that cannot hide it.
  void on_exposed(const std::string& tool) { exposed_.insert(tool); }
  void on_call_ended(std::size_t viewer, const std::string& server);

  bool is_hidden_from(std::size_t viewer, const tool_id& tool) const;
  void check_list(std::size_t viewer, const std::vector<tool>& listed);

 private:
  struct known_scope {
    scope_terms terms;
    /// Its own number and those of its ancestors.
    std::set<std::size_t> lineage;
    /// By server: the turn at which its latest call ended, or its parent's before it opened.
    std::map<std::string, std::uint64_t> last_call;
  };

  journal& record_;
  std::vector<known_scope> viewers_{{{}, {0}}};
  /// Orders announcements and the ends of calls.
  std::uint64_t turn_ = 0;
  /// No two added tools have the same name.
  std::map<std::string, std::uint64_t> hidden_since_;
  std::set<std::string> exposed_;
};

}  // namespace troupe::simulation
