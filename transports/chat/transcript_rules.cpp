// The answers to permission requests that are remembered for a project.

#include "protocol/json/view.hpp"
#include "transports/chat/transcripts.hpp"
#include "transports/store/database.hpp"

namespace troupe::transports {

result<std::vector<permission_rule>> transcripts::rules_of(const std::string& folder) {
  std::vector<permission_rule> rules;
  const auto done = use(access::read, [&](database& db) {
    if (!db.has_table("permission_rule")) return;
    for (auto& row : db.run(
             "SELECT number, tool, input, reason FROM permission_rule WHERE folder = ? ORDER BY 1",
             {folder}))
      rules.push_back({std::stoull(row[0]), row[1],
                       row[2].empty() ? json_text{} : protocol::unchecked_json(std::move(row[2])),
                       row[3]});
  });
  if (!done) return done.error();
  return rules;
}

result<void> transcripts::add_rule(const std::string& folder, const permission_rule& rule) {
  return use(access::write, [&](database& db) {
    db.run("INSERT OR IGNORE INTO permission_rule VALUES (NULL, ?, ?, ?, ?)",
           {folder, rule.tool, rule.input.text(), rule.reason});
  });
}

result<void> transcripts::forget_rule(const std::string& folder, std::uint64_t number) {
  bool was_there = false;
  auto done = use(access::durable, [&](database& db) {
    db.run("DELETE FROM permission_rule WHERE folder = ? AND number = ?",
           {folder, static_cast<std::int64_t>(number)});
    was_there = db.changes() > 0;
  });
  if (!done || was_there) return done;
  return error{errc::usage, "this project has no rule " + std::to_string(number)};
}

}  // namespace troupe::transports
