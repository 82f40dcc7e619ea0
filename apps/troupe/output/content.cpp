#include "apps/troupe/output/content.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "apps/troupe/output/failure.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "protocol/json/view.hpp"
#include "protocol/text/base64.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/content.hpp"

namespace troupe::cli {
namespace {

using protocol::json_view;

/// Servers also send it in lines, or without its padding.
std::optional<std::string> decode_base64(std::string text) {
  std::erase_if(text, [](char c) { return c == '\n' || c == '\r'; });
  while (text.ends_with('=')) text.pop_back();
  text.resize((text.size() + 3) / 4 * 4, '=');
  return protocol::from_base64(text);
}

/// From a fixed list, so that a server has no say in a file's name.
std::string_view extension(std::string_view media_type) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 14> known{{
      {"image/png", ".png"},
      {"image/jpeg", ".jpg"},
      {"image/gif", ".gif"},
      {"image/webp", ".webp"},
      {"image/svg+xml", ".svg"},
      {"audio/wav", ".wav"},
      {"audio/mpeg", ".mp3"},
      {"audio/ogg", ".ogg"},
      {"audio/flac", ".flac"},
      {"application/pdf", ".pdf"},
      {"application/json", ".json"},
      {"application/zip", ".zip"},
      {"application/gzip", ".gz"},
      {"text/plain", ".txt"},
  }};
  for (const auto& [type, ending] : known)
    if (type == media_type.substr(0, media_type.find(';'))) return ending;
  return ".bin";
}

/// Turns MCP content blocks into text, and saves the binary ones to files.
class content_text_renderer final : private protocol::content_visitor {
 public:
  content_text_renderer(bool for_terminal, private_temp_folder& files)
      : for_terminal_(for_terminal), files_(files) {}

  rendered_result tool_answer(json_view answer) && {
    add_tool_result(answer);
    return std::move(out_);
  }

  rendered_result resource_answer(json_view answer) && {
    for (const auto& part : answer["contents"].elements()) add_resource(part.value);
    return std::move(out_);
  }

  rendered_result prompt_answer(json_view answer) && {
    for (const auto& message : answer["messages"].elements()) {
      if (!out_.text.empty()) out_.text += '\n';
      out_.text += '[' + protocol::escape_line(message.value["role"].string().value_or("")) + "]\n";
      add_block(message.value["content"]);
    }
    return std::move(out_);
  }

 private:
  void write_text(std::string whole) override {
    std::string_view text = whole;
    const bool ends_line = text.ends_with('\n');
    if (for_terminal_) {
      // A carriage return before a line feed is harmless, and an escape for it would be noise.
      for (std::size_t end = 0; (end = text.find("\r\n")) != std::string_view::npos;) {
        out_.text += protocol::escape_text(text.substr(0, end));
        text.remove_prefix(end + 1);
      }
      out_.text += protocol::escape_text(text);
    } else {
      out_.text += text;
    }
    if (!ends_line) out_.text += '\n';
  }

  void write_json(json_view value) override { out_.text += escape_json(value.text()) + '\n'; }

  void write_binary(const std::string& kind, json_view body, std::string_view field) override {
    const auto saved = save(kind, body, field);
    if (saved) {
      out_.text += '[' + kind + " saved to " + *saved + "]\n";
    } else {
      out_.problems.push_back("the " + kind + " was not saved: " + saved.error().message);
      write_json(body);
    }
  }

  result<std::string> save(const std::string& kind, json_view body, std::string_view field) {
    auto encoded = body[field].string();
    const auto bytes = encoded ? decode_base64(std::move(*encoded)) : std::nullopt;
    if (!bytes) return error{.message = "its data is not base64"};
    auto path = files_.path();
    if (!path) return path;
    *path += '/' + kind + '-' + std::to_string(++saved_);
    *path += extension(body["mimeType"].string().value_or(""));
    std::ofstream file{*path, std::ios::binary};
    file << *bytes;
    file.close();
    if (!file) return error{.message = *path + ": " + std::strerror(errno)};
    return path;
  }

  bool for_terminal_;
  private_temp_folder& files_;
  rendered_result out_;
  std::size_t saved_ = 0;
};

}  // namespace

rendered_result render_result(const json_text& answer, bool for_terminal,
                              private_temp_folder& files) {
  return content_text_renderer{for_terminal, files}.tool_answer(answer);
}

rendered_result render_resource(const json_text& answer, bool for_terminal,
                                private_temp_folder& files) {
  return content_text_renderer{for_terminal, files}.resource_answer(answer);
}

rendered_result render_prompt(const json_text& answer, bool for_terminal,
                              private_temp_folder& files) {
  return content_text_renderer{for_terminal, files}.prompt_answer(answer);
}

void print_content(
    command_context& current, const json_text& answer,
    const std::function<rendered_result(const json_text&, bool, private_temp_folder&)>& render) {
  auto& screen = current.screen;
  if (current.json) return screen.print_json(answer.text());
  private_temp_folder files;
  const auto rendered = render(answer, screen.out_style().terminal, files);
  for (const auto& problem : rendered.problems) screen.warn(problem);
  if (screen.err_style().terminal && rendered.text.empty())
    screen.note(screen.err_style().dim("(empty result)") + '\n');
  screen.print(rendered.text);
  // Files whose paths nobody saw would never be removed.
  if (screen.out_failure() == 0) files.keep();
}

int print_tool_result(command_context& current, const json_text& answer) {
  const bool is_error = tool_result{answer}.is_error();
  if (const auto theme = current.screen.err_style(); is_error && theme.terminal && !current.json)
    current.screen.note(theme.red("The tool reports an error:") + '\n');
  print_content(current, answer, render_result);
  return is_error ? tool_error_status : 0;
}

std::string pretty_json(protocol::json_view value) {
  constexpr std::size_t longest_on_one_line = 60;
  if ((!value.is_object() && !value.is_array()) || value.text().size() <= longest_on_one_line)
    return escape_json(value.text());
  std::vector<std::string> parts;
  for (const auto& [key, inner] : value.is_object() ? value.members() : value.elements())
    parts.push_back((key.empty() ? "" : escape_json(key.text()) + ": ") + pretty_json(inner));
  return value.text().front() + ('\n' + indent(join(parts, ",\n"), "  ")) + value.text().back();
}

}  // namespace troupe::cli
