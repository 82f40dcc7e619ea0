#include "protocol/text/text.hpp"

#include <algorithm>
#include <cctype>
#include <exception>
#include <numeric>

#include "protocol/text/utf8.hpp"

namespace troupe::protocol {
namespace {

bool reorders_text(char32_t code) {
  return (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

std::string escape(std::string_view text, bool keep_layout) {
  std::string out;
  out.reserve(text.size());
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  while (true) {
    const auto plain = std::ranges::find_if_not(text, is_plain) - text.begin();
    out.append(text, 0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    if (keep_layout && text.starts_with("\r\n")) text.remove_prefix(1);
    const auto [code, length] = decode_utf8(text);
    if (code == '\n' || code == '\t') {
      out += keep_layout ? text.substr(0, 1) : code == '\n' ? "\\n" : "\\t";
    } else if (code == invalid_sequence || code < 0x20 || code == 0x7F) {
      out += "\\x";
      append_hex(out, static_cast<unsigned char>(text[0]), 2);
    } else if ((code >= 0x80 && code < 0xA0) || reorders_text(code)) {
      out += "\\u";
      append_hex(out, code, 4);
    } else {
      out.append(text, 0, length);
    }
    text.remove_prefix(length);
  }
  return out;
}

std::string folded(std::string_view text) {
  std::string out;
  for (const unsigned char c : text) out += c == '-' ? '_' : static_cast<char>(std::tolower(c));
  return out;
}

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  auto old = older;
  auto row = older;
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

void repair_utf8(std::string& text) {
  if (is_valid_utf8(text)) return;
  std::string out;
  out.reserve(text.size());
  for (std::string_view rest = text; !rest.empty();) {
    const auto [code, length] = decode_utf8(rest);
    append_utf8(out, code == invalid_sequence ? replacement_character : code);
    rest.remove_prefix(length);
  }
  text = std::move(out);
}

std::string escape_line(std::string_view text) {
  return escape(text, false);
}

std::string escape_text(std::string_view text) {
  return escape(text, true);
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string nearest(std::string_view name, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_compared = 128;
  constexpr std::size_t most_typos = 3;
  const auto wanted = folded(name.substr(0, longest_compared));
  const auto allowed = std::clamp<std::size_t>(wanted.size() / 3, 1, most_typos);
  const std::string* best = nullptr;
  std::size_t best_distance = 0;
  for (const auto& candidate : candidates) {
    const auto other = folded(std::string_view{candidate}.substr(0, longest_compared));
    const auto distance = edit_distance(wanted, other);
    const bool abbreviates = wanted.size() >= 3 && other.find(wanted) != std::string::npos;
    if ((distance <= allowed || abbreviates) && (best == nullptr || distance < best_distance)) {
      best = &candidate;
      best_distance = distance;
    }
  }
  return best != nullptr ? *best : std::string{};
}

std::string suggestion(std::string_view name, const std::vector<std::string>& candidates) {
  const auto best = nearest(name, candidates);
  return best.empty() ? best : "; did you mean \"" + escape_line(best) + "\"?";
}

std::string describe(std::chrono::milliseconds duration) {
  const auto count = duration.count();
  if (count > 60'000 && count % 60'000 == 0) return std::to_string(count / 60'000) + " min";
  if (count > 0 && count % 1000 == 0) return std::to_string(count / 1000) + " s";
  return std::to_string(count) + " ms";
}

std::string describe_bytes(std::size_t bytes) {
  const char* unit = " bytes";
  for (const char* larger : {" KiB", " MiB", " GiB"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = larger;
  }
  return std::to_string(bytes) + unit;
}

std::string current_exception_message() {
  try {
    throw;
  } catch (const std::exception& thrown) {
    return thrown.what();
  } catch (...) {
    return "an exception of unknown type";
  }
}

}  // namespace troupe::protocol
