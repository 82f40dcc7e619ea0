// Tests a lost connection and a timeout, with nothing but the installed headers and library.

#include <troupe/testing.hpp>

int main() {
  troupe::testing::simulation simulation;
  auto db = simulation.add_server("db");
  db.set_answer("insert", "done").crash_on("insert").hang_on("insert");
  const auto host = simulation.make_host();
  const auto insert = [&] {
    return host.main_scope().call("mcp__db__insert", troupe::json_text::parse("{}").value()).get();
  };
  if (insert().error().delivery != troupe::delivery::may_have_run) return 1;
  if (insert().error().code != troupe::errc::timeout) return 2;
  return insert()->text() == "done" ? 0 : 3;
}
