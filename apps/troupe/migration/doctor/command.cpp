#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <span>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/migration/doctor/server_report.hpp"
#include "apps/troupe/migration/doctor/sharing_notes.hpp"
#include "apps/troupe/migration/doctor/tool_tokens.hpp"
#include "apps/troupe/output/advice.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "apps/troupe/session/configured_servers.hpp"
#include "config/hosts/import.hpp"
#include "config/values/placeholders.hpp"
#include "protocol/json/array.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"
#include "transports/os/descriptor_limit.hpp"

namespace troupe::cli::diagnosis {
namespace {

/// Starts copies of its own, since only a start shows how long it takes and what it prints.
class server_startup_probe {
 public:
  server_startup_probe(command_context& current, const config& configuration)
      : current_(current), host_(configuration, options()) {}

  result<observations> observe(std::vector<std::string> names) {
    const auto all = current_.await(host_.servers(), [] { return "loading"; });
    if (!all) return all.error();
    if (names.empty())
      for (const auto& each : *all) names.push_back(each.name);
    for (const auto& name : names)
      if (const auto known = host_.describe(name).get(); !known) return known.error();
    for (const auto& name : names) start(name);
    const auto waiting = [this] { return "starting " + counted(notes_.starting, "server"); };
    if (const auto ended = current_.wait_until([this] { return notes_.starting == 0; }, waiting);
        !ended)
      return ended.error();

    auto found = observe_servers(host_, names, [this](const std::string& name) {
      return current_.await(host_.resolve(name, {.oauth = false}), "examining " + name);
    });
    if (!found) return found;
    // Only then has the whole log come.
    if (const auto ended = current_.await(host_.shutdown(), [] { return "stopping"; }); !ended)
      return ended.error();
    const std::lock_guard lock{notes_.mutex};
    for (auto& [name, seen] : *found) {
      seen.start_time = notes_.start_times[name];
      seen.log = notes_.logs[name];
    }
    return found;
  }

 private:
  /// Is written on the host's threads.
  struct collected_output {
    std::atomic<std::size_t> starting = 0;
    std::mutex mutex;
    std::map<std::string, std::optional<milliseconds>> start_times;
    std::map<std::string, std::vector<std::string>> logs;
  };

  host_options options() {
    host_options chosen{.autostart = false, .watch_config = false, .log_level = log_level::info};
    chosen.logger = [this](const log_record& record) {
      constexpr std::size_t most_kept = 200;
      const std::lock_guard lock{notes_.mutex};
      auto& log = notes_.logs[record.server];
      if (log.size() < most_kept && std::ranges::count(log, record.message) == 0)
        log.push_back(record.message);
    };
    return chosen;
  }

  void start(const std::string& name) {
    ++notes_.starting;
    const auto begun = steady_clock::now();
    host_.connect(name).then([this, name, begun](const result<server_info>& outcome) {
      const auto took = std::chrono::duration_cast<milliseconds>(steady_clock::now() - begun);
      const std::lock_guard lock{notes_.mutex};
      if (outcome) notes_.start_times[name] = took;
      --notes_.starting;
      current_.loop.wake();
    });
  }

  command_context& current_;
  collected_output notes_;
  /// Last, since its end waits for the callbacks.
  troupe::host host_;
};

/// Empty for a server with one tool, whose size the line above gives.
std::string largest_tools(const server_cost& cost, const style& theme) {
  constexpr std::size_t most_shown = 3;
  if (cost.tools.size() < 2) return {};
  std::vector<std::string> items;
  for (const auto& each : std::span{cost.tools}.first(std::min(cost.tools.size(), most_shown)))
    items.push_back(protocol::escape_line(each.name) + " (" + std::to_string(each.tokens) + ')');
  return indent("largest: " + join(items, ", "), "  ", theme.columns);
}

std::string report_text(const server_report& report, const style& theme) {
  const auto& info = report.seen.details.info;
  auto out =
      theme.bold(protocol::escape_line(info.name)) + ": " + std::string{to_string(info.status)};
  if (const auto& took = report.seen.start_time)
    out += " in " + protocol::describe(*took) + ", " + counted(report.seen.tools.size(), "tool") +
           ", about " + counted(report.cost.tokens, "token") +
           (report.seen.details.config.deferred ? ", deferred" : "");
  out += '\n' + largest_tools(report.cost, theme);
  for (const auto& each : report.findings) {
    const auto label = each.is_error ? theme.red("error:") : theme.yellow("warning:");
    out += indent(label + ' ' + each.what, "  ", theme.columns);
    out += indent("fix: " + each.fix, "    ", theme.columns);
  }
  if (const auto& source = report.seen.details.config.source;
      !report.findings.empty() && !source.empty())
    out += "  " + theme.dim("configured in " + protocol::escape_line(source)) + '\n';
  return out;
}

std::string saving_json(const token_saving& saving) {
  protocol::object_writer item;
  item.string("kind", saving.tool ? "disable_tool" : "defer").string("server", saving.server);
  if (saving.tool) item.string("tool", *saving.tool);
  if (!saving.file.empty()) item.string("file", saving.file);
  return item.integer("tokenCount", static_cast<std::int64_t>(saving.tokens))
      .string("message", advice_for(saving))
      .str();
}

/// Without those that a server's findings repeat.
std::vector<std::string> other_warnings(const config& loaded) {
  auto warnings = loaded.warnings;
  const auto environment = loaded.environment.value_or(string_map{});
  for (const auto& entry : loaded.servers)
    for (const auto& name : configuration::unset_variables(entry, environment))
      std::erase(warnings, configuration::empty_variable_warning(entry, name));
  return warnings;
}

std::string note_json(const sharing_note& note) {
  return protocol::object_writer{}
      .string("kind", note.kind)
      .raw("servers", protocol::array_of(note.servers))
      .string("message", note.what)
      .string("fix", note.fix)
      .str();
}

std::string notes_text(const std::vector<sharing_note>& notes, const style& theme) {
  std::string text = notes.empty() ? "" : "\n";
  for (const auto& note : notes)
    text += "note: " + protocol::escape_line(join(note.servers, ", ")) + ": " + note.what + '\n' +
            theme.dim("  " + note.fix) + '\n';
  return text;
}

result<int> run_doctor(command_context& current, const invocation& line) {
  const auto loaded = current.read_configuration();
  if (!loaded) return loaded.error();
  auto& screen = current.screen;
  const auto warnings = other_warnings(*loaded);
  if (!current.json) current.warn_about(warnings);
  transports::raise_descriptor_limit();
  auto found = server_startup_probe{current, *loaded}.observe(line.values("SERVER"));
  if (!found) return found.error();
  const auto known = configured_servers::of(loaded);
  if (!known) return known.error();
  auto notes = note_sharing(*found, *loaded);
  std::ranges::move(note_withheld(*found, known->selected(), *loaded), std::back_inserter(notes));

  std::vector<std::string> items;
  std::size_t errors = 0;
  std::size_t lesser = 0;
  const auto costs = count_tokens(*found, *loaded);
  const auto& saving = costs.best_saving;
  for (const auto& report : reports_on(*found, *known, costs)) {
    for (const auto& each : report.findings) ++(each.is_error ? errors : lesser);
    items.push_back(current.json ? report_json(report) : report_text(report, screen.out_style()));
  }
  if (current.json) {
    screen.print_json(protocol::object_writer{}
                          .raw("servers", '[' + join(items, ",") + ']')
                          .integer("tokenCount", static_cast<std::int64_t>(costs.total))
                          .raw("saving", saving ? saving_json(*saving) : "")
                          .raw("warnings", protocol::array_of(warnings))
                          .raw("notes", protocol::array_of(notes, note_json))
                          .str());
  } else if (!items.empty()) {
    const auto cost =
        " The tools add about " + counted(costs.total, "token") + " to each request to a model.";
    screen.print(join(items, "") + notes_text(notes, screen.out_style()) + '\n' +
                 counted(errors, "error") + ", " + counted(lesser, "warning") + '.' +
                 (costs.total > 0 ? cost : "") + '\n' + (saving ? advice_for(*saving) + '\n' : ""));
    if (!line.has("SERVER")) mention_other_hosts(current, *loaded);
  } else {
    explain_no_servers(current);
  }
  return errors == 0 ? 0 : 1;
}

}  // namespace
}  // namespace troupe::cli::diagnosis

namespace troupe::cli::commands {

command doctor() {
  return {
      .name = "doctor",
      .summary = "Say what is wrong with each server, and how to fix it",
      .details =
          "Starts a copy of each server, apart from the daemon's, and calls no tool. Also shows\n"
          "roughly how many tokens the tools cost, the edit that would save most, and schemas\n"
          "that model providers refuse.\n"
          "The exit status is 1 if an enabled server cannot be used.",
      .parameters = {server_operand("Examine only these", arity::repeated)},
      .needs = needs::nothing,
      .run = diagnosis::run_doctor};
}

}  // namespace troupe::cli::commands
