#include "tests/remote/mock_server.hpp"

namespace troupe::test {

mock_server::mock_server(const json& options)
    : program_({.argv = {TROUPE_SOURCE_DIR "/.cache/node/bin/node",
                         TROUPE_SOURCE_DIR "/tests/remote/mock/main.js", options.dump()},
                .inherit_env = false}),
      port_(program_.read_line().value()) {}

json mock_server::order(const std::string& name, const json& argument) {
  program_.write(json{{name, argument}}.dump() + '\n');
  return json::parse(program_.read_line().value());
}

void mock_server::fault(const std::string& on, json how) {
  how["on"] = on;
  order("fault", how);
}

json mock_server::seen(const std::string& what, std::size_t count) {
  return order("seen", {{"what", what}, {"count", count}});
}

}  // namespace troupe::test
