// Changes to single bytes seldom leave JSON valid, and so stop at the grammar. Half of the time
// this changes whole values, members and lines instead.

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>

#include "protocol/json/validate.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace troupe::fuzz {
namespace {

constexpr std::array odd_values{"null",
                                "true",
                                "false",
                                "0",
                                "1",
                                "2",
                                "3",
                                "-1",
                                "0.5",
                                "1e308",
                                "-1e308",
                                "1e999",
                                "5e-324",
                                "9223372036854775807",
                                "-9223372036854775808",
                                "18446744073709551616",
                                R"("")",
                                R"("1")",
                                R"("\u0000")",
                                R"("\ud800")",
                                R"("\r\n")",
                                "[]",
                                "{}",
                                "[[]]",
                                "[{}]"};

class structural_change {
 public:
  structural_change(std::string_view text, unsigned seed) : text_(text), random_(seed) {}

  /// The same text if it has nothing of the kind that was chosen.
  std::string make() {
    switch (below(6)) {
      case 0:
        return replaced(any_value(), odd_values.at(below(odd_values.size())));
      case 1:
        return replaced(any_value(), any_value());
      case 2:
        return with_changed_string();
      case 3:
        return with_copied_member();
      case 4:
        return replaced(any_line(), {});
      default:
        return replaced(any_line().substr(0, 0), any_line());
    }
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  /// What follows one of `marks`, somewhere.
  std::string_view after_any(std::string_view marks) {
    const auto at = text_.find_first_of(marks, below(text_.size()));
    return text_.substr(std::min(
        text_.find_first_not_of(' ', at == std::string_view::npos ? at : at + 1), text_.size()));
  }

  static std::string_view value_at(std::string_view rest) {
    const auto extent = protocol::measure_json(rest, rest.size());
    return rest.substr(0, extent.verdict == protocol::json_verdict::valid ? extent.end : 0);
  }

  std::string_view any_value() { return value_at(after_any(":[")); }

  std::string_view any_line() {
    const auto rest = text_.substr(text_.rfind('\n', below(text_.size())) + 1);
    return rest.substr(0, rest.find('\n') + 1);
  }

  std::string replaced(std::string_view part, std::string_view with) const {
    return std::string{text_}.replace(part.data() - text_.data(), part.size(), with);
  }

  std::string with_changed_string() {
    const auto value = value_at(after_any(":[{,"));
    if (!value.starts_with('"')) return std::string{text_};
    const auto content = value.substr(1, value.size() - 2);
    std::string changed{content};
    changed.resize(content.size() + 48);
    changed.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(changed.data()), content.size(),
                                    changed.size()));
    return replaced(content, changed);
  }

  std::string with_copied_member() {
    const auto rest = after_any("{,");
    const auto key = value_at(rest);
    if (!rest.substr(key.size()).starts_with(':')) return std::string{text_};
    const std::string member{
        rest.substr(0, key.size() + 1 + value_at(rest.substr(key.size() + 1)).size())};
    const auto object = after_any("{");
    return replaced(object.substr(0, 0), object.starts_with('}') ? member : member + ',');
  }

  std::string_view text_;
  std::mt19937 random_;
};

}  // namespace
}  // namespace troupe::fuzz

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  if (size > 0 && seed % 2 == 0) {
    const std::string_view text{reinterpret_cast<const char*>(data), size};
    const auto changed = troupe::fuzz::structural_change{text, seed}.make();
    if (changed != text && changed.size() <= most) {
      std::ranges::copy(changed, data);
      return changed.size();
    }
  }
  return LLVMFuzzerMutate(data, size, most);
}
