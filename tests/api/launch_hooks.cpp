#include <csignal>

#include "tests/api/real_host.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(launch_hook_tests, real_host)

CAF_TEST(a wrapped server runs and its keeper ends it with its wrapper) {
  add("s");
  options.on_launch = [](process_launch& launch) -> result<void> {
    launch.args.insert(launch.args.begin(),
                       {"-c", R"(echo $$ >wrapper; "$@"; exit)", "sh", launch.command});
    launch.command = "sh";
    return {};
  };
  start();
  const auto server = pid_of("s");
  const pid_t wrapper = std::stoi(dir.read("wrapper"));
  CAF_CHECK(server != wrapper);
  host.reset();
  CAF_CHECK(kill(server, 0) != 0 && kill(wrapper, 0) != 0);
}

CAF_TEST_FIXTURE_SCOPE_END()
