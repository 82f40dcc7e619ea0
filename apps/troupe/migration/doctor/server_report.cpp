#include "apps/troupe/migration/doctor/server_report.hpp"

#include <algorithm>

#include "apps/troupe/terminal/style.hpp"
#include "protocol/gateway/instructions.hpp"
#include "protocol/json/array.hpp"

namespace troupe::cli::diagnosis {
namespace {

std::string tool_cost_json(const tool_cost& cost) {
  return protocol::object_writer{}
      .string("name", cost.name)
      .integer("tokenCount", static_cast<std::int64_t>(cost.tokens))
      .str();
}

}  // namespace

result<observations> observe_servers(
    const host& running, const std::vector<std::string>& names,
    const std::function<result<resolved_server>(const std::string&)>& resolve) {
  observations found;
  for (const auto& name : names) {
    auto details = running.describe(name).get();
    if (!details) return details.error();
    auto& seen = found[name] = {.details = std::move(*details)};
    const auto& info = seen.details.info;
    if (info.transport == transport_kind::stdio && info.status == server_status::failed)
      if (auto launch = resolve(name)) seen.launch = std::move(*launch);
  }
  for (auto& each : running.main_scope().search(""))
    if (const auto owner = found.find(each.server); owner != found.end())
      owner->second.tools.push_back(std::move(each));
  for (const auto& [name, bytes] :
       protocol::merge_instructions(running.main_scope().instructions()).overflow)
    if (const auto owner = found.find(name); owner != found.end())
      owner->second.cut_instruction_bytes = bytes;
  return found;
}

std::vector<server_report> reports_on(const observations& found, const configured_servers& known,
                                      const token_costs& costs) {
  const auto& loaded = known.configuration();
  std::map<std::string, std::vector<finding>> about_defaults;
  for (const auto& each : known.selected())
    if (found.contains(each.entry.name))
      about_defaults[each.entry.name] = examine_defaults(each, loaded);
  std::vector<server_report> reports;
  for (auto& [name, seen] : found) {
    auto& report =
        reports.emplace_back(server_report{.seen = seen, .cost = costs.servers.at(name)});
    report.findings = examine(report.seen, loaded);
    if (const auto bytes = report.seen.cut_instruction_bytes; bytes > 0)
      report.findings.push_back(
          {"instructions_cut", false,
           "through `attach` or `serve`, Claude Code loses the last " + counted(bytes, "byte") +
               " of its instructions, because it keeps about 4,096 characters for all servers "
               "together",
           R"(set "instructions": false for servers that do without, or give this one to Claude Code alone)"});
    std::ranges::move(about_defaults[name], std::back_inserter(report.findings));
  }
  return reports;
}

std::string report_json(const server_report& report) {
  std::vector<std::string> findings;
  findings.reserve(report.findings.size());
  for (const auto& each : report.findings)
    findings.push_back(protocol::object_writer{}
                           .string("kind", each.kind)
                           .string("severity", each.is_error ? "error" : "warning")
                           .string("message", each.what)
                           .string("fix", each.fix)
                           .str());
  const auto& details = report.seen.details;
  protocol::object_writer item;
  item.string("name", details.info.name).string("status", to_string(details.info.status));
  if (!details.config.source.empty()) item.string("source", details.config.source);
  if (const auto& took = report.seen.start_time)
    item.integer("startMs", took->count())
        .integer("toolCount", static_cast<std::int64_t>(report.seen.tools.size()))
        .integer("tokenCount", static_cast<std::int64_t>(report.cost.tokens))
        .raw("tools", protocol::array_of(report.cost.tools, tool_cost_json));
  return item.raw("findings", '[' + join(findings, ",") + ']').str();
}

}  // namespace troupe::cli::diagnosis
