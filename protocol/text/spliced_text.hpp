#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <troupe/json_text.hpp>

#include "protocol/text/large_text.hpp"

namespace troupe::protocol {

/// Text around one large value, which is shared with the message that it came in and not copied.
struct spliced_text {
  spliced_text() = default;
  spliced_text(std::string whole) : before(std::move(whole)) {}
  spliced_text(const char* whole) : before(whole) {}

  std::size_t size() const { return before.size() + shared.text().size() + after.size(); }
  bool empty() const { return size() == 0; }

  /// The part that text is added to.
  std::string& last() { return shared.empty() ? before : after; }

  std::string& append_to(std::string& out) const {
    return out.append(before).append(shared.text()).append(after);
  }

  std::string joined() && {
    if (shared.empty()) return std::move(before);
    std::string whole;
    reserve_large(whole, size());
    return std::move(append_to(whole));
  }

  std::string before;
  json_text shared;
  /// Empty unless there is a `shared`.
  std::string after;
};

}  // namespace troupe::protocol
