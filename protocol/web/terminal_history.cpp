#include "protocol/web/terminal_history.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace troupe::web {
namespace {

constexpr std::string_view mode_introducer = "\x1b[?";
constexpr std::array alternate_screens{47, 1047, 1049};
/// Cursor keys, wrapping, the cursor, the mouse, focus reports and bracketed paste.
constexpr std::array other_modes{1, 7, 25, 1000, 1002, 1003, 1004, 1006, 2004};
/// How far a cut is moved to find the end of a line or the start of a sequence.
constexpr std::size_t cut_search_bytes = 4096;

bool is_among(const auto& modes, int mode) {
  return std::ranges::find(modes, mode) != modes.end();
}

}  // namespace

void terminal_history::append(std::string_view bytes) {
  kept_.append(bytes);
  if (kept_.size() <= capacity_) return;
  const std::string_view all = kept_;
  auto cut = all.size() - capacity_ / 2;
  const auto from = cut - std::min(cut, cut_search_bytes);
  if (const auto at = all.substr(from, cut - from).find_last_of("\n\x1b"); at != std::string::npos)
    cut = from + at + (all[from + at] == '\n' ? 1 : 0);
  note_modes(all.substr(0, cut));
  kept_.erase(0, cut);
  start_ += cut;
}

void terminal_history::note_modes(std::string_view dropped) {
  for (auto at = dropped.find('\x1b'); at != std::string::npos; at = dropped.find('\x1b', at + 1)) {
    auto rest = dropped.substr(at);
    if (rest.starts_with("\033c")) modes_.clear();
    if (!rest.starts_with(mode_introducer)) continue;
    rest.remove_prefix(mode_introducer.size());
    const auto last = rest.find_first_not_of("0123456789;");
    if (last == std::string::npos || (rest[last] != 'h' && rest[last] != 'l')) continue;
    for (const char* next = rest.data(); next < rest.data() + last; ++next) {
      int mode = 0;
      next = std::from_chars(next, rest.data() + last, mode).ptr;
      if (is_among(alternate_screens, mode)) modes_[alternate_screens.back()] = rest[last] == 'h';
      if (is_among(other_modes, mode)) modes_[mode] = rest[last] == 'h';
    }
  }
}

auto terminal_history::read(std::optional<std::uint64_t> after) const -> excerpt {
  if (after && *after >= start_ && *after <= end()) return {kept_.substr(*after - start_), end()};
  std::string bytes;
  for (const auto& [mode, is_set] : modes_)
    bytes.append(mode_introducer).append(std::to_string(mode)).append(is_set ? "h" : "l");
  return {bytes + kept_, end(), true};
}

bool terminal_history::has_lost_screen() const {
  const auto found = modes_.find(alternate_screens.back());
  return found != modes_.end() && found->second;
}

}  // namespace troupe::web
