#include "protocol/chat/checkpoints/records.hpp"

#include <algorithm>
#include <charconv>
#include <span>

#include "protocol/chat/checkpoints/text_diff.hpp"
#include "protocol/json/array.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

std::string unless_empty(const std::string& text) {
  return text.empty() ? "" : json_string(text);
}

std::string write_changes(std::span<const file_change> changes) {
  return array_of(changes, [](const file_change& change) {
    return object_writer{}
        .string("path", quoted_path(change.path))
        .string("change", name_of(change.kind))
        .raw("patch", unless_empty(change.patch))
        .raw("conflict", unless_empty(change.conflict))
        .str();
  });
}

std::string write_skipped(std::span<const skipped_path> skipped) {
  return array_of(skipped, [](const skipped_path& each) {
    return object_writer{}
        .string("path", quoted_path(each.path))
        .string("reason", each.reason)
        .str();
  });
}

std::string write_turn(const turn_checkpoint& turn) {
  return object_writer{}
      .raw("turn", std::to_string(turn.turn))
      .raw("parent", std::to_string(turn.parent))
      .string("title", turn.title)
      .raw("files", std::to_string(turn.files))
      .raw("problem", unless_empty(turn.problem))
      .str();
}

std::string write_restore(const restore_record& restore) {
  object_writer out;
  for (const auto& [key, number] : {std::pair{"number", restore.number},
                                    {"turns", restore.turns},
                                    {"from", restore.from},
                                    {"to", restore.to},
                                    {"undoes", restore.undoes},
                                    {"files", restore.files}})
    out.raw(key, std::to_string(number));
  return out.raw("problem", unless_empty(restore.problem)).str();
}

}  // namespace

json_text write_checkpoints(const chat_checkpoints& all) {
  return object_writer{}
      .raw("head", std::to_string(all.head))
      .raw("turns", array_of(all.turns, write_turn))
      .raw("restores", array_of(all.restores, write_restore))
      .raw("skipped", write_skipped(all.skipped))
      .finish();
}

json_text write_diff(const chat_diff& diff) {
  return object_writer{}
      .raw("changes", write_changes(diff.changes))
      .raw("skipped", write_skipped(diff.skipped))
      .raw("missing", array_of(diff.missing))
      .finish();
}

json_text write_restore_plan(const restore_plan& plan) {
  return object_writer{}
      .raw("turn", std::to_string(plan.turn))
      .raw("head", std::to_string(plan.head))
      .raw("changes", write_changes(plan.changes))
      .raw("skipped", write_skipped(plan.skipped))
      .raw("missing", array_of(plan.missing))
      .string("digest", plan.digest)
      .raw("complete", plan.is_complete ? "true" : "false")
      .raw("restore", plan.number != 0 ? std::to_string(plan.number) : "")
      .finish();
}

json_text write_checkpoint_notice(const chat_diff& diff) {
  constexpr std::size_t most_named = 20;
  auto files = diff.changes;
  std::erase_if(files, [](const file_change& change) { return change.path.ends_with('/'); });
  const auto first_few = [&](const auto& all) {
    return std::span{all}.first(std::min(all.size(), most_named));
  };
  return object_writer{}
      .integer("changed_count", std::ssize(files))
      .raw("changes", write_changes(first_few(files)))
      .integer("skipped_count", std::ssize(diff.skipped))
      .raw("skipped", write_skipped(first_few(diff.skipped)))
      .finish();
}

std::string_view name_of(change_kind kind) {
  constexpr std::array names{"added", "modified", "deleted"};
  return names.at(static_cast<std::size_t>(kind));
}

result<void> read_restore_point(std::string_view word, restore_options& options) {
  if (word == "undo" || word == "redo") {
    options.point = word == "undo" ? restore_point::undo : restore_point::redo;
    return {};
  }
  const bool is_restore = word.starts_with('r');
  options.point = is_restore ? restore_point::before_restore : restore_point::after_turn;
  const auto* const end = word.data() + word.size();
  const auto read = std::from_chars(word.data() + (is_restore ? 1 : 0), end, options.number);
  if (read.ec == std::errc{} && read.ptr == end) return {};
  return error{errc::usage, '"' + escape_line(word) +
                                "\" is not a turn's number, a restore such as r1, undo or redo"};
}

}  // namespace troupe::protocol
