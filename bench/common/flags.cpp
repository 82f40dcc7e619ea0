#include "bench/common/flags.hpp"

#include <charconv>
#include <stdexcept>

namespace troupe::bench {

namespace {

bool read_value(std::string_view text, std::string* value) {
  *value = text;
  return true;
}

template <class Number>
bool read_value(std::string_view text, Number* value) {
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), *value);
  return failure == std::errc{} && end == text.end() && *value >= 0;
}

}  // namespace

std::vector<std::string> parse_flags(char** argv, const flag_table& flags) {
  while (*++argv != nullptr && std::string_view{*argv} != "--") {
    const std::string name = *argv;
    const auto flag = flags.find(name);
    if (flag == flags.end()) throw std::invalid_argument("unknown option " + name);
    std::visit(
        [&]<class Value>(Value* value) {
          if constexpr (std::is_same_v<Value, bool>) {
            *value = true;
          } else if (*++argv == nullptr || !read_value(*argv, value)) {
            throw std::invalid_argument("bad or missing value for " + name);
          }
        },
        flag->second);
  }
  std::vector<std::string> command;
  while (*argv != nullptr && *++argv != nullptr) command.emplace_back(*argv);
  return command;
}

}  // namespace troupe::bench
