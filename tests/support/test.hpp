#pragma once

#include <string>
#include <string_view>

#include <caf/test/unit_test.hpp>

#include "tests/support/watchdog.hpp"

namespace troupe::test {

inline std::string suite_of(std::string_view file) {
  file.remove_prefix(file.rfind('/') + 1);
  return std::string{file.substr(0, file.find('.'))};
}

inline std::string part_or_whole(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos ? part : text;
}

template <class T>
T kept(T value) {
  return value;
}

/// Runs a test under a watchdog. An exception fails that test instead of ending the program.
template <class Test>
struct guarded {
  void run_test_impl() {
    const watchdog timer;
    Test test;
    try {
      test.body();
    } catch (const std::exception& thrown) {
      using caf::term;
      CAF_ERROR("exception: " << thrown.what());
    }
  }
};

}  // namespace troupe::test

// CAF's own macro takes the suite from a definition and names a test by its line, so no two files
// could be compiled as one. Here each file is a suite.
#undef CAF_TEST
#define CAF_TEST(name) TROUPE_NUMBERED_TEST(#name, CAF_PASTE(test_, __COUNTER__))
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TROUPE_NUMBERED_TEST(name, type)                                                  \
  namespace {                                                                             \
  struct type : caf_test_case_auto_fixture {                                              \
    void body();                                                                          \
  };                                                                                      \
  const ::caf::test::detail::adder<::caf::test::test_impl<::troupe::test::guarded<type>>> \
      CAF_PASTE(type, _adder){::troupe::test::suite_of(__FILE__).c_str(), name, false};   \
  }                                                                                       \
  void type::body()
// NOLINTEND(bugprone-macro-parentheses)

// CAF's own macros hold references, which dangle when an operand is part of a temporary.
#undef CAF_CHECK_EQUAL
#define CAF_CHECK_EQUAL(x, y) \
  CAF_CHECK_FUNC(::caf::test::equal_to, ::troupe::test::kept(x), ::troupe::test::kept(y))
#undef CAF_REQUIRE_EQUAL
#define CAF_REQUIRE_EQUAL(x, y) \
  CAF_REQUIRE_FUNC(::caf::test::equal_to, ::troupe::test::kept(x), ::troupe::test::kept(y))

/// Checks that `text` contains `part`, and prints the text when it does not.
#define CHECK_CONTAINS(text, part)                                                     \
  CAF_CHECK_EQUAL(::troupe::test::part_or_whole(std::string{text}, std::string{part}), \
                  std::string{part})
