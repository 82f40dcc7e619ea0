#include "apps/troupe/migration/doctor/findings.hpp"

#include <algorithm>
#include <filesystem>

#include "apps/troupe/migration/programs.hpp"
#include "apps/troupe/output/failure.hpp"
#include "apps/troupe/syntax/command.hpp"
#include "config/secrets/redact.hpp"
#include "config/values/placeholders.hpp"
#include "protocol/lifecycle/error_context.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/filter.hpp"
#include "protocol/wire/revisions.hpp"
#include "transports/process/find_program.hpp"

namespace troupe::cli::diagnosis {
namespace {

using protocol::escape_line;

constexpr milliseconds slow_start{2'000};

/// Where installers put programs, below the home folder.
constexpr std::string_view private_program_folders[] = {".local/bin", ".cargo/bin", ".bun/bin",
                                                        ".deno/bin",  ".volta/bin", "go/bin"};

constexpr std::pair<std::string_view, std::string_view> package_of_program[] = {
    {"npx", "Node.js"}, {"node", "Node.js"}, {"uvx", "uv"},       {"uv", "uv"},
    {"bunx", "Bun"},    {"pipx", "pipx"},    {"docker", "Docker"}};

/// Collects the findings about one server.
class server_finding_collector {
 public:
  server_finding_collector(const observation& seen, const config& loaded)
      : seen_(seen),
        entry_(seen.details.config),
        info_(seen.details.info),
        environment_(loaded.environment.value_or(string_map{})),
        probe_timeout_(loaded.settings.probe_timeout) {}

  std::vector<finding> run() && {
    if (!entry_.problem.empty()) {
      add("invalid_entry", true, escape_line(entry_.problem), "correct the entry, or remove it");
    } else if (info_.status != server_status::disabled) {
      check_variables();
      check_status();
      check_log();
      check_speed();
      check_filters();
      for (const auto& each : seen_.tools)
        std::ranges::move(examine_tool(each), std::back_inserter(found_));
    }
    return std::move(found_);
  }

 private:
  void add(std::string kind, bool is_error, std::string what, std::string fix) {
    found_.push_back({std::move(kind), is_error, std::move(what), std::move(fix)});
  }

  std::string advice(const std::string& verb) const {
    return "`troupe " + verb + ' ' + protocol::shell_word(escape_line(entry_.name)) + '`';
  }

  std::string failure() const {
    if (!info_.error || info_.error->message.empty()) return "it has not answered";
    auto text = without_subject(*info_.error, entry_.name);
    // The report names the file once, whatever was found.
    const auto origin = "\nconfigured in " + escape_line(entry_.source);
    if (const auto at = text.find(origin); at != std::string::npos) text.erase(at, origin.size());
    // Other findings say what the server was not given.
    for (const auto* omission : {"\nit was not given ", "\nit was kept from "})
      if (const auto at = text.find(omission); at != std::string::npos)
        text.erase(at, text.find('\n', at + 1) - at);
    return protocol::escape_text(text);
  }

  void check_variables() {
    // A masked name is one that may be a token, put there by mistake.
    auto safe = entry_;
    safe.bearer_token_variable = configuration::masked(entry_).bearer_token_variable;
    for (const auto& name : configuration::unset_variables(safe, environment_)) {
      const bool stops_it =
          info_.status != server_status::connected && failure().find(name) != std::string::npos;
      is_explained_ = is_explained_ || stops_it;
      add("unset_variable", stops_it, "the variable " + escape_line(name) + " is not set",
          "export " + escape_line(name) + " where Troupe or its host starts");
    }
  }

  void check_status() {
    if (info_.status == server_status::untrusted) {
      const auto why = failure();
      const auto command = why.find("troupe trust ");
      add("untrusted", true, "it " + why.substr(0, why.rfind("; to ")) + ", so it was not started",
          command == std::string::npos
              ? "mend the store"
              : "review it with `" + why.substr(command, why.find('\n', command) - command) + '`');
    } else if (info_.status == server_status::needs_auth) {
      add("needs_auth", true, "it needs a login", "run " + advice("login"));
    } else if (info_.status != server_status::connected && !is_explained_) {
      check_failure();
    }
  }

  void check_failure() {
    const auto& launch = seen_.launch;
    std::error_code ignored;
    if (!entry_.node.empty()) {
      add("failed", true, "it runs on a node of a cluster, where `doctor` cannot start it",
          "look at it with `troupe --join HOST:PORT --tls-dir DIR list`");
    } else if (launch && !std::filesystem::is_directory(launch->cwd, ignored)) {
      add("failed", true, failure(), "create its working directory, or correct \"cwd\"");
    } else if (launch && transports::find_program(launch->command, launch->environment, launch->cwd)
                             .empty()) {
      const bool is_path = launch->command.find('/') != std::string::npos;
      add("command_not_found", true,
          "its command " + in_quotes(configuration::masked(entry_).command) +
              (is_path ? " is not a program that exists" : " is not on the PATH"),
          way_to_get(launch->command));
    } else if (!info_.error || info_.error->code == errc::timeout) {
      add("failed", true, failure(),
          "check that it speaks MCP; if it is only slow, raise \"startupTimeoutMs\"");
    } else if (entry_.transport == transport_kind::stdio) {
      add("failed", true, failure(), "check its entry; " + advice("logs") + " shows its stderr");
    } else if (info_.error->code == errc::unreachable) {
      add("failed", true, failure(),
          "check that the server is running, and that its \"url\" is right");
    } else {
      add("failed", true, failure(), "check its \"url\" and its credentials");
    }
  }

  std::string way_to_get(const std::string& command) const {
    if (is_windows_command(command)) return "the entry is for Windows; give it the Linux command";
    if (command.find('/') != std::string::npos)
      return "correct the path, or make the file executable";
    if (const auto home = environment_.find("HOME"); home != environment_.end())
      for (const auto folder : private_program_folders)
        if (const auto file =
                transports::find_program(std::string{folder} + '/' + command, {}, home->second);
            !file.empty())
          return "write " + in_quotes(file) + " as the command, or put that folder on the PATH";
    const auto* known = std::ranges::find(package_of_program, command,
                                          &std::pair<std::string_view, std::string_view>::first);
    return "install " + std::string{known == std::end(package_of_program) ? "it" : known->second} +
           ", or write the program's whole path as the command";
  }

  void check_log() {
    constexpr std::string_view noise = "ignored on stdout: ";
    const auto first = std::ranges::find_if(
        seen_.log, [&](const std::string& line) { return line.starts_with(noise); });
    if (first != seen_.log.end())
      add("stdout_noise", false,
          "it writes other things than MCP to stdout: " + first->substr(noise.size()),
          "make it log to stderr; Troupe skips such lines, but other hosts may give up");
    for (const auto& line : seen_.log)
      if (line.starts_with("dropped the tool"))
        add("unusable_tool", false, "Troupe " + line, "ask the server's authors to correct it");
  }

  void check_filters() {
    if (info_.status != server_status::connected) return;
    for (auto& report : protocol::unmatched_filters(entry_, seen_.details.raw_tools))
      add("unmatched_filter", false, std::move(report), "correct it, or remove it");
  }

  void check_speed() {
    if (!seen_.start_time || *seen_.start_time < slow_start) return;
    const auto program = std::filesystem::path{entry_.command}.filename();
    std::string fix = "set \"lazy\": true, so that nothing waits for it until it is called";
    if (program == "npx" || program == "uvx" || program == "bunx")
      fix = "install its package once and run that, since " + program.string() +
            " may look for it online at each start";
    // Such a server is sent `initialize` only after the probe's time is up.
    const auto after_probe = *seen_.start_time - probe_timeout_;
    if (entry_.protocol == "auto" && protocol::is_legacy_revision(info_.protocol_version) &&
        after_probe >= milliseconds{0} && after_probe < milliseconds{500})
      fix = R"(it may be ignoring server/discover; set "protocol": "legacy")";
    add("slow_start", false, "it took " + protocol::describe(*seen_.start_time) + " to start", fix);
  }

  const observation& seen_;
  const server_config& entry_;
  const server_info& info_;
  string_map environment_;
  milliseconds probe_timeout_;
  bool is_explained_ = false;
  std::vector<finding> found_;
};

}  // namespace

std::vector<finding> examine(const observation& seen, const config& loaded) {
  return server_finding_collector{seen, loaded}.run();
}

}  // namespace troupe::cli::diagnosis
