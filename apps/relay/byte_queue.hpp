#pragma once

#include <string>
#include <string_view>

#include "protocol/text/large_text.hpp"

namespace troupe::relay {

/// The daemon enforces the configured limit on a message. This one only keeps memory finite.
constexpr std::size_t max_line_bytes = std::size_t{1} << 30;

/// Bytes that are added at the back and used up from the front.
class byte_queue {
 public:
  std::string_view view() const { return std::string_view{bytes_}.substr(begin_); }
  std::size_t size() const { return bytes_.size() - begin_; }
  bool empty() const { return size() == 0; }

  byte_queue& operator<<(std::string_view more) {
    if (bytes_.size() + more.size() > bytes_.capacity()) {
      bytes_.erase(0, begin_);
      begin_ = 0;
      protocol::make_room(bytes_, more.size(), max_line_bytes);
    }
    bytes_ += more;
    return *this;
  }

  /// Finds the first line, without its line break. False if that has not arrived yet.
  bool first_line(std::string_view& line) {
    const auto end = view().find('\n', searched_);
    searched_ = end == std::string_view::npos ? size() : end;
    line = view().substr(0, searched_);
    return end != std::string_view::npos;
  }

  /// Once the queue is empty, the memory of a large message is given back.
  void drop(std::size_t count) {
    constexpr std::size_t kept_capacity = std::size_t{128} << 10;
    begin_ += count;
    searched_ = 0;
    if (!empty()) return;
    begin_ = 0;
    bytes_.clear();
    if (bytes_.capacity() > kept_capacity) bytes_.shrink_to_fit();
  }

  void clear() { drop(size()); }

 private:
  std::string bytes_;
  std::size_t begin_ = 0;
  /// This many bytes from the front are known to hold no line break.
  std::size_t searched_ = 0;
};

}  // namespace troupe::relay
