#include "tests/conformance/server/runner.hpp"

#include <fstream>
#include <map>
#include <sstream>

#include <nlohmann/json.hpp>

#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

namespace troupe::test {
namespace {

outcome run_runner(const temp_dir& home, const std::vector<std::string>& words) {
  command runner{.argv = {TROUPE_SOURCE_DIR "/.cache/node/bin/node",
                          TROUPE_SOURCE_DIR "/tests/interop/node_modules/.bin/conformance"},
                 .env = {{"HOME", home.path()}},
                 .cwd = home.path(),
                 .inherit_env = false};
  runner.argv.insert(runner.argv.end(), words.begin(), words.end());
  return run(runner);
}

std::vector<std::string> scored_scenarios(const temp_dir& home, const std::string& revision) {
  const auto listed = run_runner(home, {"list", "--requirements", revision}).out;
  std::istringstream lines{listed.substr(listed.find("Server scenarios"))};
  std::vector<std::string> names;
  std::string line;
  for (std::getline(lines, line); std::getline(lines, line) && !line.empty();)
    names.push_back(line.substr(line.find("- ") + 2));
  return names;
}

/// Empty for a pass.
std::string faults_in(const std::filesystem::path& checks) {
  std::string faults;
  bool succeeded = false;
  for (const auto& check : nlohmann::json::parse(std::ifstream{checks})) {
    const auto status = check.value("status", "");
    succeeded = succeeded || status == "SUCCESS";
    if (status == "FAILURE" || status == "WARNING")
      faults.append(check.value("id", ""))
          .append(": ")
          .append(check.value("errorMessage", ""))
          .append("\n");
  }
  return faults.empty() && !succeeded ? "no check succeeded" : faults;
}

}  // namespace

std::string served_url(process& server) {
  const auto said = server.wait_for_error("/mcp\n");
  const auto start = said.find("http://");
  return said.substr(start, said.find('\n', start) - start);
}

void check_server_scenarios(const std::string& url, const std::string& revision,
                            std::size_t scored) {
  const temp_dir home;
  const auto ran =
      run_runner(home, {"server", "--url", url, "--requirements", revision, "-o", "out"});
  CAF_CHECK_EQUAL(ran.status, 0);
  // Each folder is named `server-SCENARIO-TIME`.
  constexpr std::size_t time_length = std::string_view{"-2026-07-28T00-00-00-000Z"}.size();
  std::map<std::string, std::string> faults;
  for (const auto& folder : std::filesystem::directory_iterator{home.path() / "out"}) {
    const std::string name = folder.path().filename();
    faults[name.substr(0, name.size() - time_length)] = faults_in(folder.path() / "checks.json");
  }
  auto names = scored_scenarios(home, revision);
  CAF_CHECK_EQUAL(names.size(), scored);
  names.emplace_back("json-schema-2020-12");
  if (revision == "2026-07-28")
    names.insert(names.end(), {"http-header-validation", "http-custom-header-server-validation"});
  else
    names.emplace_back("server-session-lifecycle");
  for (const auto& name : names) {
    const auto found = faults.find("server-" + name);
    CAF_CHECK_EQUAL(name + (found != faults.end() ? found->second : " did not run"), name);
  }
}

}  // namespace troupe::test
