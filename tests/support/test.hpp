#pragma once

#include <string>
#include <string_view>

#include <caf/test/unit_test.hpp>

namespace troupe::test {

inline std::string suite_of(std::string_view file) {
  file.remove_prefix(file.rfind('/') + 1);
  return std::string{file.substr(0, file.find('.'))};
}

}  // namespace troupe::test

// CAF's own macro takes the suite from a definition and names a test by its line, so no two files
// could be compiled as one. Here each file is a suite.
#undef CAF_TEST
#define CAF_TEST(name) TROUPE_NUMBERED_TEST(#name, CAF_PASTE(test_, __COUNTER__))
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TROUPE_NUMBERED_TEST(name, type)                                                  \
  namespace {                                                                             \
  struct type : caf_test_case_auto_fixture {                                              \
    void run_test_impl();                                                                 \
  };                                                                                      \
  const ::caf::test::detail::adder<::caf::test::test_impl<type>> CAF_PASTE(type, _adder){ \
      ::troupe::test::suite_of(__FILE__).c_str(), name, false};                           \
  }                                                                                       \
  void type::run_test_impl()
// NOLINTEND(bugprone-macro-parentheses)

// For the macro below.
using caf::term;  // NOLINT(misc-unused-using-decls)

/// Checks that `text` contains `part`, and prints the text when it does not.
#define CHECK_CONTAINS(text, part)                                           \
  do {                                                                       \
    const std::string checked_text{text};                                    \
    const std::string wanted_part{part};                                     \
    if (checked_text.find(wanted_part) == std::string::npos)                 \
      CAF_CHECK_FAILED("no \"" << wanted_part << "\" in: " << checked_text); \
    else                                                                     \
      CAF_CHECK_PASSED(wanted_part);                                         \
  } while (false)
