#include <regex>

#include <caf/test/unit_test.hpp>

#define CAF_TEST_NO_MAIN
// Without this, CAF takes Clang's <regex> for broken, and its filters then select nothing.
#if defined(__clang__) && !defined(_LIBCPP_VERSION)
#define _LIBCPP_VERSION 1
#include <caf/test/unit_test_impl.hpp>
#undef _LIBCPP_VERSION
#else
#include <caf/test/unit_test_impl.hpp>
#endif

int main(int argc, char** argv) {
  // Each test has a `troupe::test::watchdog` instead.
  caf::test::engine::max_runtime(0);
  return caf::test::main(argc, argv);
}
