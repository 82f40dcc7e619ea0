// What is left of a configuration for a command that uses one server.

#include "config/policy/one_server.hpp"

#include "config/policy/select.hpp"
#include "config/policy/trust.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;

namespace {

server_config entry_running(const std::string& name, const std::string& argument) {
  return {.name = name, .command = "run", .args = {argument}, .syntax = value_syntax::troupe};
}

strings names_left(config loaded, const std::string& name) {
  reduce_to_server(loaded, name);
  strings names;
  for (const auto& entry : loaded.servers) names.push_back(entry.name);
  return names;
}

}  // namespace

CAF_TEST(every entry of the name stays and no unrelated one) {
  const config all{.servers = {entry_running("a", "1"),
                               entry_running("s", "2"),
                               {.name = "s", .from_project = true},
                               entry_running("z", "3")}};
  CAF_CHECK_EQUAL(names_left(all, "s"), (strings{"s", "s"}));
}

CAF_TEST(all names stay if the server may be unknown) {
  config all{.servers = {entry_running("a", "1"), entry_running("playwright", "@playwright/mcp"),
                         entry_running("s", "2")},
             .settings = {.filters = {"browser"}}};
  all.servers.back().from_project = true;
  all.settings.project_config = false;
  for (const auto* name : {"misspelt", "playwright", "s"})
    CAF_CHECK_EQUAL(names_left(all, name), (strings{"a", "playwright", "s"}));
}

CAF_TEST(twins that take an earlier copy stay) {
  config all{.servers = {entry_running("a", "same"), entry_running("b", "other"),
                         entry_running("c", "${UNSET:-same}"), entry_running("s", "same"),
                         entry_running("z", "same")},
             .environment = string_map{}};
  all.servers[2].syntax = value_syntax::claude_code;
  CAF_CHECK_EQUAL(names_left(all, "s"), (strings{"a", "c", "s"}));
}

CAF_TEST(the same variables are withheld whatever is trusted) {
  config all{.servers = {entry_running("p", "${ONE}${TWO}"), entry_running("a", "${ONE}"),
                         entry_running("b", "-${ONE}"), entry_running("c", "${UNSET}"),
                         entry_running("s", "plain")},
             .environment = string_map{{"ONE", "1"}, {"TWO", "2"}}};
  all.servers[0].from_project = true;
  CAF_CHECK_EQUAL(names_left(all, "s"), (strings{"p", "a", "s"}));
  auto reduced = all;
  reduce_to_server(reduced, "s");
  CAF_CHECK_EQUAL(select_servers(reduced, {}).private_names, strings{"ONE"});
  CAF_CHECK_EQUAL(select_servers(reduced, {fingerprint(all.servers[0])}).private_names,
                  (strings{"ONE", "TWO"}));
}
