#pragma once

#include "tests/apps/support/sandbox.hpp"
#include "tests/oauth/fixture.hpp"

namespace troupe::test {

/// The `troupe` program with one server, `far`, which wants a login.
struct program_fixture : sandbox {
  program_fixture() { CAF_REQUIRE_EQUAL(run("add far " + issuer.mcp_url()).status, 0); }

  /// The link in what `troupe login` has said.
  static std::string link_in(const std::string& said) {
    const auto start = said.find("http");
    return said.substr(start, said.find_first_of("\r\n", start) - start);
  }

  outcome log_in_by_pasting() {
    process login{troupe({"login", "far", "--no-browser", "--json"})};
    login.write("nonsense\n" + issuer.approve(link_in(login.wait_for_error("Paste"))) + '\n');
    return login.wait();
  }

  mock_issuer issuer;
};

}  // namespace troupe::test
