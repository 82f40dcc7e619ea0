#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace troupe::web {

/// The last output of a terminal, from which a browser's emulator rebuilds the screen. It emulates
/// nothing itself, so it costs little more than a copy. Of the output that it drops, it remembers
/// the modes that were set, such as the alternate screen and bracketed paste.
class terminal_history {
 public:
  struct excerpt {
    std::string bytes;
    /// The position after them.
    std::uint64_t end = 0;
    /// Whether the emulator must be reset first, because the bytes do not continue what it has.
    bool starts_over = false;
  };

  /// Keeps at least half of `capacity`.
  explicit terminal_history(std::size_t capacity) : capacity_(capacity) {}

  void append(std::string_view bytes);

  /// How many bytes have been appended.
  std::uint64_t end() const { return start_ + kept_.size(); }
  /// What follows that position, or all that is kept if there is none or it has been dropped.
  excerpt read(std::optional<std::uint64_t> after) const;
  /// Whether a full-screen program may have drawn its screen in the output that was dropped.
  bool has_lost_screen() const;

 private:
  void note_modes(std::string_view dropped);

  std::size_t capacity_;
  std::string kept_;
  std::uint64_t start_ = 0;
  /// DEC's private modes by number, as they were at `start_`.
  std::map<int, bool> modes_;
};

}  // namespace troupe::web
