#include "tests/simulation/audits/scope_audit.hpp"

#include <algorithm>

namespace troupe::simulation {
namespace {

/// Says the same as `options_for`, without patterns.
bool passes(scope_limit limit, const tool_id& tool) {
  switch (limit) {
    case scope_limit::not_server_a:
      return tool.server != "a";
    case scope_limit::no_write:
      return tool.own_name != "write";
    case scope_limit::no_extras:
      return !tool.own_name.starts_with("extra");
    case scope_limit::only_reads:
      return tool.own_name == "read";
    default:
      return true;
  }
}

}  // namespace

scope_options options_for(scope_limit limit) {
  switch (limit) {
    case scope_limit::not_server_a:
      return {.deny = {"mcp__a__*"}};
    case scope_limit::no_write:
      return {.deny = {"*__write"}};
    case scope_limit::no_extras:
      return {.deny = {"*__extra*"}};
    case scope_limit::only_reads:
      return {.allow = std::vector<std::string>{"mcp__?__read"}};
    default:
      return {};
  }
}

bool scope_terms::allow(const tool_id& tool) const {
  return open &&
         std::ranges::all_of(limits, [&](scope_limit limit) { return passes(limit, tool); });
}

std::size_t scope_audit::open_scopes() const {
  return std::ranges::count_if(viewers_, [](const known_scope& each) { return each.terms.open; });
}

void scope_audit::on_opened(std::size_t parent, scope_limit limit, bool has_hook) {
  auto child = viewers_[parent];
  child.lineage.insert(size());
  child.terms.limits.push_back(limit);
  if (has_hook) child.terms.approvers.insert(size());
  viewers_.push_back(std::move(child));
}

void scope_audit::on_narrowed(std::size_t viewer, scope_limit limit) {
  for (auto& each : viewers_)
    if (each.lineage.contains(viewer)) each.terms.limits.push_back(limit);
}

void scope_audit::on_hidden(const std::string& tool) {
  record_.count("scopes: tool announced during a call", tool);
  hidden_since_.emplace(tool, ++turn_);
}

void scope_audit::on_call_ended(std::size_t viewer, const std::string& server) {
  viewers_[viewer].last_call[server] = ++turn_;
}

bool scope_audit::is_hidden_from(std::size_t viewer, const tool_id& tool) const {
  const auto hidden = hidden_since_.find(tool.own_name);
  if (hidden == hidden_since_.end() || exposed_.contains(tool.own_name)) return false;
  const auto& calls = viewers_[viewer].last_call;
  const auto last = calls.find(tool.server);
  return last == calls.end() || last->second < hidden->second;
}

void scope_audit::check_list(std::size_t viewer, const std::vector<tool>& listed) {
  record_.count("scopes: list checked", "of scope ", viewer, ", with ", listed.size(), " tools");
  for (const auto& each : listed) {
    const tool_id id{each.server, each.own_name};
    record_.require(terms_of(viewer).allow(id), "no scope leaks: scope ", viewer,
                    " lists the denied tool ", each.name);
    record_.require(!is_hidden_from(viewer, id), "no scope leaks: scope ", viewer,
                    " lists the hidden tool ", each.name);
  }
}

}  // namespace troupe::simulation
