#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "services/daemon/socket/control_protocol.hpp"

namespace troupe::daemon {

/// Builds or reads one record of the control protocol: see `control_protocol.hpp`.
class control_record {
 public:
  control_record() = default;
  /// `bytes` is a whole record.
  explicit control_record(std::string_view bytes) : fields_(bytes.substr(0, bytes.size() - 1)) {}

  /// A NUL in `value` is left out.
  control_record& add(std::string_view key, std::string_view value) {
    fields_.append(key) += '=';
    for (const char byte : value)
      if (byte != '\0') fields_ += byte;
    fields_ += '\0';
    return *this;
  }

  bool has(std::string_view key) const { return !all(key).empty(); }
  std::string operator[](std::string_view key) const {
    return std::string{control::field(fields_, key)};
  }

  /// 0 if the field is missing or no number.
  std::uint64_t number(std::string_view key) const {
    return std::strtoull((*this)[key].c_str(), nullptr, 10);
  }

  std::vector<std::string> all(std::string_view key) const {
    std::vector<std::string> values;
    for (std::string_view rest = fields_, value; control::next_field(rest, key, value);)
      values.emplace_back(value);
    return values;
  }

  std::string bytes() const { return fields_ + '\0'; }

 private:
  std::string fields_;
};

}  // namespace troupe::daemon
