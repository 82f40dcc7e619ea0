#include "config/file/document.hpp"

#include <algorithm>

#include "config/failure.hpp"
#include "config/file/relaxed_json.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

constexpr std::size_t block_bytes = 256;

}  // namespace

result<document> document::parse(std::string bytes, std::string path) {
  auto decoded = decode(std::move(bytes), path);
  if (!decoded) return decoded.error();
  document file;
  file.path_ = std::move(path);
  file.source_ = std::move(*decoded);
  file.strict_ = file.text();

  file.block_lines_.push_back(1);
  for (std::size_t end = block_bytes; end <= file.text().size(); end += block_bytes)
    file.block_lines_.push_back(file.block_lines_.back() +
                                file.count_line_ends(end - block_bytes, end));

  if (const auto failure = make_strict(file.strict_)) {
    return config_error(file.place(failure->offset) + ":" +
                        std::to_string(file.column(failure->offset)) + ": " + failure->what);
  }
  return file;
}

protocol::json_view document::root() const {
  return protocol::json_view{protocol::trim(strict_)};
}

std::size_t document::offset(protocol::json_view value) const {
  return value.text().data() - strict_.data();
}

std::size_t document::position(protocol::json_view value) const {
  if (!is_toml()) return offset(value);
  const auto& found = mark_at(offset(value));
  auto at = line_starts_.at(found.line - 1);
  for (auto left = found.column - 1; left > 0 && at < text().size();)
    if ((text()[++at] & 0xC0) != 0x80) --left;
  return at;
}

const source_mark& document::mark_at(std::size_t offset) const {
  return *std::prev(std::ranges::upper_bound(marks_, offset, {}, &source_mark::offset));
}

std::string document::place(std::size_t offset) const {
  if (is_toml()) return protocol::escape_line(path_) + ":" + std::to_string(mark_at(offset).line);
  const auto block = offset / block_bytes;
  const auto line = block_lines_[block] + count_line_ends(block * block_bytes, offset);
  return protocol::escape_line(path_) + ":" + std::to_string(line);
}

std::size_t document::count_line_ends(std::size_t from, std::size_t to) const {
  std::size_t count = 0;
  for (auto at = from; at < to; ++at)
    if (text()[at] == '\n' || (text()[at] == '\r' && text()[at + 1] != '\n')) ++count;
  return count;
}

std::size_t document::column(std::size_t offset) const {
  auto before = std::string_view{text()}.substr(0, offset);
  before.remove_prefix(before.find_last_of("\r\n") + 1);
  return 1 + std::ranges::count_if(before, [](char byte) { return (byte & 0xC0) != 0x80; });
}

protocol::json_child last_member(protocol::json_view object, std::string_view key) {
  protocol::json_child last;
  for (const auto& member : object.members())
    if (member.key.is(key)) last = member;
  return last;
}

}  // namespace troupe::configuration
