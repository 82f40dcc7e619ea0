#include "apps/troupe/chat/watching/transcript_printer.hpp"

#include <algorithm>
#include <utility>

#include "apps/troupe/chat/watching/formatting.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

constexpr std::string_view thinking_label = "thinking: ";
constexpr std::size_t margin_width = 4;
/// The widest that a summary gets, even if the output has no width of its own.
constexpr std::size_t widest_summary = 160;

std::vector<std::string> wrapped(std::string_view text, std::size_t columns) {
  const auto whole = indent(protocol::escape_text(protocol::trim(text)), "", columns);
  std::vector<std::string> lines;
  for (std::size_t at = 0; at < whole.size(); at += lines.back().size() + 1)
    lines.push_back(whole.substr(at, whole.find('\n', at) - at));
  return lines;
}

}  // namespace

void transcript_printer::show(const chat_message& message) {
  look_ = out_.look();
  std::visit([&](const auto& body) { show_body(body, message.parent_tool_use_id); }, message.body);
}

void transcript_printer::end_line() {
  write_streamed(markdown_.finish(look_));
  if (std::exchange(mid_line_, false)) out_.text("\n");
  streaming_ = stream_kind::other;
}

std::string transcript_printer::activity() const {
  if (open_requests_ > 0) return "waiting for an answer";
  std::vector<std::string> names;
  for (const auto& entry : calls_)
    if (entry.second.is_open) names.push_back(entry.second.name);
  if (!names.empty()) return "running " + join(names, ", ");
  return has_replied_ ? "waiting for the model" : "starting the turn";
}

void transcript_printer::show_body(const system_message& body, const std::string& parent) {
  has_replied_ = true;
  const auto notice = notice_of(body);
  if (notice.empty()) return;
  move_under(parent);
  for (const auto& each : wrapped(notice, free_columns())) line(look_.yellow(each));
}

void transcript_printer::show_body(const assistant_message& body, const std::string& parent) {
  has_replied_ = true;
  // The turn's result repeats this error.
  if (!body.error.empty() && parent.empty()) return;
  for (const auto& block : body.content) {
    if (const auto* text = std::get_if<text_block>(&block)) {
      show_text(stream_kind::text, text->text, parent);
    } else if (const auto* thought = std::get_if<thinking_block>(&block)) {
      show_text(stream_kind::thinking, thought->text, parent);
    } else if (const auto* use = std::get_if<tool_use_block>(&block)) {
      show_call(*use, parent);
    } else if (const auto* other = std::get_if<json_text>(&block)) {
      move_under(parent);
      line(look_.dim(label_of(*other)));
    }
  }
}

void transcript_printer::show_body(const user_message& body, const std::string& parent) {
  for (const auto& block : body.content) {
    if (const auto* outcome = std::get_if<tool_result_block>(&block)) {
      show_outcome(*outcome);
      continue;
    }
    const auto* text = std::get_if<text_block>(&block);
    const auto* other = std::get_if<json_text>(&block);
    if (text == nullptr && other == nullptr) continue;
    move_under(parent);
    for (const auto& each :
         wrapped(text != nullptr ? text->text : label_of(*other), free_columns() - 2))
      line(look_.cyan(">") + ' ' + look_.bold(each));
  }
}

void transcript_printer::show_body(const stream_event& body, const std::string& parent) {
  // Sub-agents work at the same time, so their text is shown only when it is complete.
  if (!parent.empty() || body.kind == stream_kind::other) return;
  streamed_[body.kind] += body.delta;
  stream(body.kind, body.delta);
}

void transcript_printer::show_body(const turn_result& body, const std::string&) {
  move_under("");
  if (body.is_error && body.code == errc::cancelled)
    line(look_.yellow("Cancelled."));
  else if (body.is_error)
    out_.failure({body.code, body.errors.empty() ? body.subtype : join(body.errors, "\n")});
  else if (body.stop_reason == "max_tokens")
    line(look_.yellow("The reply was cut off at the model's limit."));
  line(look_.dim(closing_line(body, look_)));
  *this = transcript_printer{std::move(out_)};
}

void transcript_printer::show_body(const chat_request& body, const std::string& parent) {
  ++open_requests_;
  move_under(calls_.contains(body.tool_use_id) ? body.tool_use_id : parent);
  line(look_.yellow(body.questions.empty() ? "? asks for permission" : "? asks a question"));
}

void transcript_printer::show_body(const request_closed&, const std::string&) {
  if (open_requests_ > 0) --open_requests_;
}

void transcript_printer::show_text(stream_kind kind, const std::string& text,
                                   const std::string& parent) {
  if (const auto agent = calls_.find(parent); agent != calls_.end()) {
    const bool is_text = kind == stream_kind::text;
    if (is_text) agent->second.last_text = protocol::trim(text);
    move_under(parent);
    for (const auto& each :
         wrapped(is_text ? text : std::string{thinking_label} + text, free_columns()))
      line(is_text ? each : look_.dim(each));
    return;
  }
  const auto shown = std::exchange(streamed_[kind], {});
  if (text.starts_with(shown)) {
    stream(kind, std::string_view{text}.substr(shown.size()));
  } else if (protocol::trim(text) != protocol::trim(shown)) {
    end_line();
    stream(kind, text);
  }
  if (streaming_ == kind) end_line();
}

void transcript_printer::stream(stream_kind kind, std::string_view text) {
  const bool begins = streaming_ != kind;
  if (begins) text.remove_prefix(std::min(text.find_first_not_of('\n'), text.size()));
  if (text.empty()) return;
  if (begins) move_under("");
  streaming_ = kind;
  const auto safe = protocol::escape_text(text);
  if (kind == stream_kind::text)
    return write_streamed(look_.color ? markdown_.add(safe, look_) : safe);
  out_.text(look_.dim(std::string{begins ? thinking_label : ""} + safe));
  mid_line_ = !text.ends_with('\n');
}

void transcript_printer::write_streamed(const std::string& text) {
  if (text.empty()) return;
  mid_line_ = !text.ends_with('\n');
  out_.text(text);
}

void transcript_printer::show_edits(const tool_use_block& use) {
  constexpr std::size_t most_lines = 30;
  const auto lines = edit_lines(use.name, use.input);
  for (std::size_t at = 0; at < std::min(lines.size(), most_lines); ++at)
    line(painted_diff_line(fit(lines[at], free_columns()), look_));
  if (lines.size() > most_lines)
    line(look_.dim("(+" + counted(lines.size() - most_lines, "line") + ')'));
}

void transcript_printer::show_call(const tool_use_block& use, const std::string& parent) {
  move_under(parent);
  auto& made = calls_[use.id] = {protocol::escape_line(use.name), subject_of(use), position_};
  made.path.push_back(use.id);
  // A repeated heading must tell which sub-agent goes on.
  if (use.name == "Agent")
    if (const auto number = ++agents_by_subject_[made.subject]; number > 1)
      made.subject.insert(0, '#' + std::to_string(number) + ' ');
  const auto text = heading(made);
  line(look_.cyan(look_.unicode ? "●" : "*") + ' ' + look_.bold(text.substr(0, made.name.size())) +
       text.substr(made.name.size()));
  position_ = made.path;
  for (const auto& each : todo_lines(use)) line(fit(each, free_columns()));
  if (look_.terminal) show_edits(use);
}

void transcript_printer::show_outcome(const tool_result_block& outcome) {
  const auto found = calls_.find(outcome.tool_use_id);
  if (found == calls_.end()) return;
  auto& made = found->second;
  made.is_open = false;
  move_under(outcome.tool_use_id);
  const bool is_shown = made.name == "TodoWrite" || made.last_text == protocol::trim(outcome.text);
  auto mark = outcome.is_error ? look_.red(look_.unicode ? "✗" : "failed:")
                               : look_.green(look_.unicode ? "✓" : "ok:");
  const std::size_t mark_width = look_.unicode ? 1 : outcome.is_error ? 7 : 3;
  auto shown = outcome;
  if (is_shown && !outcome.is_error) shown.text.clear();
  for (const auto& each :
       outcome_lines(shown, std::min(free_columns(), widest_summary) - mark_width - 1))
    line(std::exchange(mark, std::string(mark_width, ' ')) + ' ' +
         (outcome.is_error ? each : look_.dim(each)));
}

void transcript_printer::move_under(const std::string& id) {
  end_line();
  const auto target = calls_.find(id);
  const auto path = target == calls_.end() ? std::vector<std::string>{} : target->second.path;
  position_.erase(std::ranges::mismatch(position_, path).in1, position_.end());
  while (position_.size() < path.size()) {
    const auto& step = path[position_.size()];
    line(look_.dim((look_.unicode ? "↳ " : "~ ") + heading(calls_.at(step))));
    position_.push_back(step);
  }
}

std::string transcript_printer::heading(const call& made) const {
  if (made.subject.empty()) return made.name;
  const auto width = std::min(free_columns(), widest_summary);
  return made.name + '(' + fit(made.subject, width - std::min(width - 8, made.name.size() + 4)) +
         ')';
}

std::size_t transcript_printer::free_columns() const {
  constexpr std::size_t least = 20;
  const auto taken = margin_width * position_.size();
  return std::max(look_.columns, taken + least) - taken;
}

void transcript_printer::line(const std::string& text) {
  std::string margin;
  for (const auto& id : position_)
    margin += calls_.at(id).name != "Agent" ? "    " : look_.dim(look_.unicode ? "  │ " : "  | ");
  out_.text(margin + text + '\n');
}

}  // namespace troupe::cli
