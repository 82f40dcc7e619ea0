#include <algorithm>
#include <set>

#include "config/policy/sharing.hpp"
#include "config/policy/trust.hpp"
#include "config/resolve.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;

namespace {

struct sandbox_fixture : config_fixture {
  server_config with(const std::string& fields) const {
    return load_entry(R"({"command": "sh", )" + fields + '}');
  }

  server_config from_vscode(const std::string& rules, const std::string& more = "") {
    const auto file = dir.write("project/.vscode/mcp.json",
                                R"({"servers": {"s": {"command": "sh", "sandboxEnabled": true)" +
                                    more + R"(}}, "sandbox": )" + rules + '}');
    const auto loaded = value_of(load_file(file));
    warnings = joined(loaded.warnings);
    return loaded.servers.at(0);
  }

  result<protocol::launch> launch_of(const server_config& entry) const {
    return resolve(entry, {project, environment}, {});
  }

  sandbox_config plan_of(const server_config& entry) const {
    return value_of(launch_of(entry)).confined.sandbox.value();
  }

  std::string warnings;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(confining_tests, sandbox_fixture)

CAF_TEST(a mistake in a sandbox or a limit fails the entry) {
  const std::pair<std::string, std::string> cases[] = {
      {R"("sandbox": true)", "sandbox must be an object"},
      {R"("sandbox": {"netwrok": false})", R"(did you mean "network")"},
      {R"("sandbox": {"network": "no"})", "must be true or false"},
      {R"("sandbox": {"read": "."})", "must be a list"},
      {R"("sandbox": {"write": [""]})", "has an empty path"},
      {R"("memoryLimit": 512)", "must be a size in quotes"},
      {R"("memoryLimit": "1.5G")", "needs a whole number and a unit"},
      {R"("memoryLimit": "0M")", "must be from 1 MiB"},
      {R"("memory_limit": "1G")", "looks like a restriction"}};
  for (const auto& [fields, complaint] : cases) CHECK_CONTAINS(with(fields).problem, complaint);
  for (const std::string field : {R"("sandbox": {})", R"("memoryLimit": "1G")"})
    CHECK_CONTAINS(load_entry(R"({"url": "http://localhost", )" + field + '}').problem,
                   "is only for a server that Troupe starts");
  CAF_CHECK(with(R"("sandbox": false)") == with(R"("args": [])"));
  CAF_CHECK_EQUAL(with(R"("memoryLimit": "2 GiB")").memory_limit.value(), 2ULL << 30);
}

CAF_TEST(each part of a confinement changes the trust and the sharing of an entry) {
  std::set<std::string> fingerprints, keys;
  const strings variants{R"("args": [])",
                         R"("sandbox": {})",
                         R"("sandbox": {"network": true})",
                         R"("sandbox": {"read": ["/a"]})",
                         R"("sandbox": {"write": ["/a"]})",
                         R"("sandbox": {"denyRead": ["/a"]})",
                         R"("sandbox": {"denyWrite": ["/a"]})",
                         R"("memoryLimit": "1G")",
                         R"("memoryLimit": "2G")"};
  for (const auto& fields : variants) {
    fingerprints.insert(fingerprint(with(fields)));
    keys.insert(sharing_criteria_of(with(fields), project, environment).digest());
  }
  CAF_CHECK_EQUAL(fingerprints.size(), variants.size());
  CAF_CHECK_EQUAL(keys.size(), variants.size());
  const auto global = with(R"("share": "global", "sandbox": {"write": ["data"]})");
  CAF_CHECK_EQUAL(sharing_criteria_of(global, project, environment).project, project);
}

CAF_TEST(a path that is missing or would undo the sandbox is refused) {
  dir.write("elsewhere/file", "");
  std::filesystem::create_directory_symlink(at("elsewhere"), at("project/link"));
  environment["EMPTY"] = "";
  const std::pair<std::string, std::string> cases[] = {
      {R"({"read": ["nothing"]})", "does not exist"},
      {R"({"write": ["${EMPTY}"]})", "has an empty path"},
      {R"({"read": [".."]})", "holds Troupe's own files"},
      {R"({"write": ["/"]})", "holds Troupe's own files"},
      {R"({"write": ["."], "read": ["link/file"]})", "a link that the server could change"},
      {R"({"write": [".", "link"]})", "a link that the server could change"},
      {R"({"write": ["."], "denyWrite": ["nothing"]})", "must exist to be protected"}};
  for (const auto& [sandbox, complaint] : cases)
    CHECK_CONTAINS(failure_of(launch_of(with("\"sandbox\": " + sandbox))), complaint);
  CAF_CHECK_EQUAL(
      std::ranges::count(plan_of(with(R"("sandbox": {"read": ["link"]})")).read, at("elsewhere")),
      1);
}

CAF_TEST(a program brings its installation unless the server could have changed that) {
  dir.write("project/bin/server", "");
  dir.write("elsewhere/file", "");
  std::filesystem::create_directory_symlink(at("elsewhere"), at("project/lib"));
  const auto reads_elsewhere = [&](const std::string& sandbox) {
    const auto plan =
        plan_of(load_entry(R"({"command": "bin/server", "sandbox": )" + sandbox + '}'));
    return std::ranges::count(plan.read, at("elsewhere")) == 1;
  };
  CAF_CHECK(reads_elsewhere("{}"));
  CAF_CHECK(!reads_elsewhere(R"({"write": ["."]})"));
}

CAF_TEST(a variable from an env file opens no path) {
  const auto key = dir.write("elsewhere/key", "").string();
  dir.write("project/.env", "SSL_CERT_FILE=" + key);
  CAF_CHECK_EQUAL(
      std::ranges::count(plan_of(with(R"("envFile": ".env", "sandbox": {})")).read, key), 0);
  environment["SSL_CERT_FILE"] = key;
  CAF_CHECK_EQUAL(std::ranges::count(plan_of(with(R"("sandbox": {})")).read, key), 1);
}

CAF_TEST(a server cannot write the file of its own entry) {
  const auto file =
      dir.write("project/servers.json", R"({"s": {"command": "sh", "sandbox": {"write": ["."]}}})");
  CAF_CHECK_EQUAL(plan_of(value_of(load_file(file)).servers.at(0)).deny_write, strings{file});
}

CAF_TEST(the sandbox of vs code becomes one that is no wider) {
  dir.write("project/.env", "");
  dir.write("project/.git/hooks/pre-commit", "");
  environment["HOME"] = at("user");
  const auto entry = from_vscode(R"({
    "filesystem": {"allowWrite": ["${workspaceFolder}"], "denyRead": ["${userHome}/.ssh", ".env"]},
    "network": {"allowedDomains": ["api.example.com"]}})");
  CHECK_CONTAINS(warnings, "gets no network");
  const auto plan = plan_of(entry);
  CAF_CHECK(!plan.network);
  CAF_CHECK_EQUAL(std::ranges::count(plan.write, project), 1);
  CAF_CHECK_EQUAL(plan.deny_read, strings{at("project/.env")});
  CAF_CHECK_EQUAL(plan.deny_write, (strings{at("project/.git/hooks"), at("project/.vscode")}));

  const auto nested = from_vscode(
      "{}", R"(, "sandbox": {"filesystem": {"allowWrite": ["/a"], "denyRead": ["/b"]}})");
  CAF_CHECK(nested.sandbox == (sandbox_config{.read = {"."}, .deny_read = {"/b"}}));
  CHECK_CONTAINS(from_vscode(R"({"filesystem": {"denyRead": ["**/*.pem"]}})").problem,
                 "is a pattern");
  CHECK_CONTAINS(from_vscode(R"({"filesystem": {"denyExecute": []}})").problem, "is unknown");
}

CAF_TEST_FIXTURE_SCOPE_END()
