#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <boost/preprocessor/stringize.hpp>

/// A broken property is an exception, which ends a fuzzer and fails a replay.
#define MUST(...)                                      \
  ::troupe::fuzz::must(static_cast<bool>(__VA_ARGS__), \
                       __FILE__ ":" BOOST_PP_STRINGIZE(__LINE__) ": " #__VA_ARGS__)

namespace troupe::fuzz {

using texts = std::vector<std::string_view>;

inline void must(bool holds, const char* property) {
  if (!holds) throw std::logic_error{property};
}

/// A number below `bound` that depends on all of `input`, so that a replay chooses the same.
std::size_t choice(std::string_view input, std::size_t bound);

/// `input` as it might arrive: in pieces from one byte to several hundred.
texts pieces_of(std::string_view input);

/// Without their line feeds, and padded with empty ones to `at_least`.
texts lines_of(std::string_view input, std::size_t at_least = 0);

/// One JSON value in valid UTF-8, with no line break.
bool is_json_line(std::string_view text);

/// Safe for a terminal: valid UTF-8 with no control character.
bool is_printable(std::string_view text);

/// Fit for a request line or a token: ASCII with no space or control character.
bool is_visible(std::string_view text);

}  // namespace troupe::fuzz
