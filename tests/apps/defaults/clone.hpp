#pragma once

#include <filesystem>

#include "protocol/json/writer.hpp"
#include "tests/apps/daemon/fixture.hpp"
#include "tests/support/test.hpp"

namespace troupe::test {

/// Runs Troupe in the folder `clone`, which is not the home folder. The program `bin/server NAME`
/// notes its working directory and its variables, and becomes a faulty-server.
struct in_a_clone : daemon_sandbox {
  in_a_clone() {
    std::filesystem::create_directory(file("clone"));
    script("bin/server", "pwd -P > " + file("$1.cwd") + "; { echo; env; } > " + file("$1.env") +
                             "; exec " + faulty_program + " --journal " + file("$1.journal"));
  }

  void script(const std::string& name, const std::string& text) const {
    std::filesystem::permissions(write(name, "#!/bin/sh\n" + text + '\n'),
                                 std::filesystem::perms::owner_all);
  }

  /// A member of `mcpServers` for that program, with `more` fields.
  std::string server(const std::string& name, const std::string& more = "",
                     const std::string& label = "") const {
    return protocol::json_string(name) + R"(: {"command": ")" + file("bin/server") +
           R"(", "args": [")" + (label.empty() ? name : label) + "\"]" +
           (more.empty() ? "" : ", ") + more + '}';
  }

  void define(const std::string& members, const std::string& path = "home/mcp.json") const {
    write(path, R"({"mcpServers": {)" + members + "}}");
  }

  command in_clone(const word_list& arguments) const {
    auto what = troupe(arguments);
    what.cwd = file("clone");
    what.env["PATH"] = "/usr/bin:/bin";
    for (const auto& [name, value] : variables) what.env[name] = value;
    return what;
  }

  outcome ask(const word_list& arguments) const { return test::run(in_clone(arguments)); }

  /// The status of the first server.
  std::string first_status() const {
    return field(ask({"list", "--json"}).out, {"servers", "0", "status"});
  }

  /// The value that the server last got for a variable, or `unset`.
  std::string got(const std::string& label, const std::string& variable) const {
    const auto all = read(label + ".env");
    const auto at = all.find('\n' + variable + '=');
    if (at == std::string::npos) return all.empty() ? "never started" : "unset";
    const auto start = at + variable.size() + 2;
    return all.substr(start, all.find('\n', start) - start);
  }

  /// Since the last time that this was asked.
  bool has_run(const std::string& label) const {
    return std::filesystem::remove(file(label + ".cwd"));
  }

  std::map<std::string, std::string> variables;
};

}  // namespace troupe::test
