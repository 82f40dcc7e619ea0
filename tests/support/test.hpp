#pragma once

#include <string_view>

#include <caf/test/unit_test.hpp>

/// Checks that `text` contains `part`, and prints the text when it does not.
#define CHECK_CONTAINS(text, part)                                            \
  do {                                                                        \
    const std::string checked_text{text};                                     \
    const std::string wanted_part{part};                                      \
    if (checked_text.find(wanted_part) == std::string::npos)                  \
      CAF_CHECK_FAILED("no \"" << wanted_part << "\" in: " << checked_text);  \
    else                                                                      \
      CAF_CHECK_PASSED(wanted_part);                                          \
  } while (false)
