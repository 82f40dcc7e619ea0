#include <regex>

#include <caf/test/unit_test.hpp>

// Without this, CAF takes Clang's <regex> for broken, and its filters then select nothing.
#if defined(__clang__) && !defined(_LIBCPP_VERSION)
#define _LIBCPP_VERSION 1
#include <caf/test/unit_test_impl.hpp>
#undef _LIBCPP_VERSION
#else
#include <caf/test/unit_test_impl.hpp>
#endif
