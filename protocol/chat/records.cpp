#include "protocol/chat/records.hpp"

#include <algorithm>
#include <array>

#include "protocol/chat/checkpoints/records.hpp"
#include "protocol/chat/message_json.hpp"
#include "protocol/json/array.hpp"
#include "protocol/text/base64.hpp"
#include "protocol/text/text.hpp"
#include "protocol/text/utf8.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::protocol {
namespace {

constexpr std::size_t prompt_bytes = std::size_t{24} << 20;
constexpr std::size_t prompt_id_bytes = 128;
constexpr std::array mode_names{"ask", "accept-edits", "plan"};

object_writer& add_options(object_writer& out, const chat_options& options) {
  out.string("engine", options.engine).string("account", options.account);
  if (!options.model.empty()) out.string("model", options.model);
  if (!options.node.empty()) out.string("node", options.node);
  if (as_limit(options.allow)) out.raw("allow", array_of(options.allow));
  if (!options.deny.empty()) out.raw("deny", array_of(options.deny));
  if (!options.effort.empty()) out.string("effort", options.effort);
  if (options.mode != chat_mode::ask) out.string("mode", name_of(options.mode));
  return out;
}

// Each returns whether the value fits.
bool take_field(json_view value, std::string& out) {
  out = value.string().value_or("");
  return value.is_string();
}

bool take_field(json_view value, bool& out) {
  out = value.is_true();
  return value.boolean().has_value();
}

bool take_field(json_view value, attachment& out) {
  auto bytes = from_base64(value["data"].string().value_or("?"));
  if (bytes) out.data = std::move(*bytes);
  take_field(value["name"], out.name);
  return bytes && take_field(value["mimeType"], out.mime_type);
}

bool take_field(json_view value, chat_mode& out) {
  const auto mode = read_chat_mode(value.string().value_or(""));
  out = mode.value_or(out);
  return mode.has_value();
}

bool take_field(json_view value, remember_scope& out) {
  out = value.is("tool") ? remember_scope::tool : remember_scope::call;
  return value.is("tool") || value.is("call");
}

bool take_field(json_view value, restore_part& out) {
  out = value.is("files") ? restore_part::files : restore_part::conversation;
  return value.is("files") || value.is("conversation");
}

template <class T>
bool take_field(json_view value, std::optional<T>& out) {
  return take_field(value, out.emplace());
}

template <class T>
bool take_field(json_view value, std::vector<T>& out) {
  out.clear();
  for (const auto& element : value.elements())
    if (!take_field(element.value, out.emplace_back())) return false;
  return value.is_array();
}

/// `take` gives nothing for a key that it does not know.
template <class Record, class Take>
result<Record> read_record(json_view object, std::string_view shape, Take take) {
  const auto refusal = [&](const std::string& what) {
    return error{errc::usage, what + "; the body is " + std::string{shape}};
  };
  if (!object.is_object()) return refusal("this is not a JSON object");
  Record made;
  for (const auto& [key, value] : object.members()) {
    if (value.is_null()) continue;
    const std::optional<bool> fits = take(made, key, value);
    if (fits != true)
      return refusal(escape_line(key.text()) + (fits ? " has the wrong form" : " is unknown"));
  }
  return made;
}

json_text block_of(const attachment& file) {
  const bool is_text = file.mime_type == "text/plain";
  const bool is_image = file.mime_type.starts_with("image/");
  object_writer block;
  block.string("type", is_image ? "image" : "document")
      .raw("source", object_writer{}
                         .string("type", is_text ? "text" : "base64")
                         .string("media_type", file.mime_type)
                         .string("data", is_text ? file.data : base64(file.data))
                         .str());
  if (!is_image && !file.name.empty()) block.string("title", file.name);
  return block.finish();
}

}  // namespace

std::string write_chat_options(const chat_options& options) {
  object_writer out;
  return add_options(out, options).str();
}

std::string write_chat_info(const chat_info& info) {
  object_writer out;
  add_options(out.string("id", info.id), info.options)
      .string("project", info.project_dir)
      .string("title", info.title);
  if (!info.forked_from.empty()) out.string("forkedFrom", info.forked_from);
  return out.string("state", name_of(info.state))
      .raw("turns", std::to_string(info.turns))
      .raw("queued", std::to_string(info.queued))
      .raw("lastSequence", std::to_string(info.last_sequence))
      .integer("updatedMs", info.updated.count())
      .raw("head", std::to_string(info.head))
      .raw(info.cost_known ? "costUsd" : "leastCostUsd", write_cost(info.cost_usd))
      .str();
}

std::string write_chats(const std::vector<chat_info>& all) {
  return object_writer{}.raw("chats", array_of(all, write_chat_info)).str();
}

std::string write_models(const std::vector<model_info>& all) {
  const auto spell = [](const model_info& model) {
    return object_writer{}.string("id", model.id).string("name", model.name).str();
  };
  return object_writer{}.raw("models", array_of(all, spell)).str();
}

std::string write_rule(const permission_rule& rule) {
  return object_writer{}
      .raw("number", std::to_string(rule.number))
      .string("tool", rule.tool)
      .raw("input", rule.input.text())
      .string("reason", rule.reason)
      .str();
}

std::string write_rules(const std::vector<permission_rule>& all) {
  return object_writer{}.raw("rules", array_of(all, write_rule)).str();
}

std::string_view name_of(chat_mode mode) {
  return mode_names.at(static_cast<std::size_t>(mode));
}

result<chat_mode> read_chat_mode(std::string_view name) {
  if (const auto* found = std::ranges::find(mode_names, name); found != mode_names.end())
    return static_cast<chat_mode>(found - mode_names.begin());
  return error{errc::usage, "there is no mode \"" + escape_line(name) +
                                "\"; the modes are ask, accept-edits and plan"};
}

std::string_view name_of(chat_state state) {
  constexpr std::array names{"idle", "running", "waiting"};
  return names.at(static_cast<std::size_t>(state));
}

result<chat_options> read_chat_options(json_view object) {
  return read_record<chat_options>(
      object,
      R"({"engine", "model", "effort", "mode": "ask", "accept-edits" or "plan", "account", )"
      R"("node", "allow": [...], "deny": [...]})",
      [](chat_options& made, json_view key, json_view value) -> std::optional<bool> {
        if (key.is("engine")) return take_field(value, made.engine);
        if (key.is("model")) return take_field(value, made.model);
        if (key.is("account")) return take_field(value, made.account);
        if (key.is("node")) return take_field(value, made.node);
        if (key.is("allow")) return take_field(value, made.allow);
        if (key.is("deny")) return take_field(value, made.deny);
        if (key.is("effort")) return take_field(value, made.effort);
        if (key.is("mode")) return take_field(value, made.mode);
        return {};
      });
}

result<chat_prompt> read_chat_prompt(json_view object) {
  return read_record<chat_prompt>(
      object, R"({"text", "attachments": [{"mimeType", "data": BASE64, "name"}], "id"})",
      [](chat_prompt& made, json_view key, json_view value) -> std::optional<bool> {
        if (key.is("text")) return take_field(value, made.text);
        if (key.is("attachments")) return take_field(value, made.attachments);
        if (key.is("id")) return take_field(value, made.id);
        return {};
      });
}

result<chat_answer> read_chat_answer(json_view object) {
  return read_record<chat_answer>(
      object,
      R"({"allow": true or false, "message", "answers": [[LABEL, ...], ...], )"
      R"("remember": "call" or "tool"})",
      [](chat_answer& made, json_view key, json_view value) -> std::optional<bool> {
        if (key.is("allow")) return take_field(value, made.allow);
        if (key.is("message")) return take_field(value, made.message);
        if (key.is("answers")) return take_field(value, made.answers);
        if (key.is("remember")) return take_field(value, made.remember);
        return {};
      });
}

result<chat_changes> read_chat_changes(json_view object) {
  return read_record<chat_changes>(
      object, R"({"model", "effort", "mode": "ask", "accept-edits" or "plan", "account", "title"})",
      [](chat_changes& made, json_view key, json_view value) -> std::optional<bool> {
        for (const auto& [name, field] : {std::pair{"model", &made.model},
                                          {"effort", &made.effort},
                                          {"account", &made.account},
                                          {"title", &made.title}})
          if (key.is(name)) return take_field(value, *field);
        if (key.is("mode")) return take_field(value, made.mode);
        return {};
      });
}

result<restore_options> read_restore_options(json_view object) {
  auto options = read_record<restore_options>(
      object,
      R"({"to": TURN, "rN", "undo" or "redo", "only": "files" or "conversation", "preview", )"
      R"("force", "digest"})",
      [](restore_options& made, json_view key, json_view value) -> std::optional<bool> {
        if (key.is("to"))
          return read_restore_point(value.string().value_or(std::string{value.text()}), made)
              .has_value();
        if (key.is("only")) return take_field(value, made.part);
        if (key.is("preview")) return take_field(value, made.preview);
        if (key.is("force")) return take_field(value, made.force);
        if (key.is("digest")) return take_field(value, made.digest);
        return {};
      });
  if (options && (object["to"].empty() || object["to"].is_null()))
    return error{errc::usage, R"("to" is missing; it is a turn, "rN", "undo" or "redo")"};
  return options;
}

bool is_chat_id(std::string_view id) {
  constexpr std::string_view shape = "00000000-0000-0000-0000-000000000000";
  return std::ranges::equal(id, shape, [](char given, char wanted) {
    return wanted == '-' ? given == '-'
                         : (given >= '0' && given <= '9') || (given >= 'a' && given <= 'f');
  });
}

result<void> check_changes(const chat_changes& changes) {
  constexpr std::size_t most_bytes = 256;
  for (const auto& word : {changes.model.value_or(""), changes.effort.value_or("")})
    if (word.size() > most_bytes || word.find_first_of(" \t\r\n") != std::string::npos)
      return error{errc::usage, "a model or an effort is one word, of up to 256 bytes"};
  const auto title = changes.title.value_or("-");
  if (trim(title).empty() || title.size() > most_bytes ||
      title.find_first_of("\r\n") != std::string::npos)
    return error{errc::usage, "a title is one line, of 1 to 256 bytes"};
  return {};
}

chat_info with_changes(chat_info chat, const chat_changes& changes) {
  auto& options = chat.options;
  options.model = changes.model.value_or(options.model);
  options.effort = changes.effort.value_or(options.effort);
  options.account = changes.account.value_or(options.account);
  options.mode = changes.mode.value_or(options.mode);
  chat.title = changes.title.value_or(chat.title);
  repair_utf8(chat.title);
  return chat;
}

result<void> check_prompt(const chat_prompt& prompt) {
  constexpr std::array known{"image/png",  "image/jpeg",      "image/gif",
                             "image/webp", "application/pdf", "text/plain"};
  if (trim(prompt.text).empty() && prompt.attachments.empty())
    return error{errc::usage, "the prompt is empty"};
  if (prompt.id.size() > prompt_id_bytes)
    return error{errc::usage, "a prompt's id is limited to " + describe_bytes(prompt_id_bytes)};
  auto bytes = prompt.text.size();
  for (const auto& file : prompt.attachments) {
    if (std::ranges::count(known, file.mime_type) == 0)
      return error{errc::usage,
                   "an attachment must be PNG, JPEG, GIF, WebP, PDF or text/plain, "
                   "not \"" +
                       escape_line(file.mime_type) + '"'};
    if (file.data.empty()) return error{errc::usage, "an attachment is empty"};
    bytes += file.data.size() + file.name.size();
  }
  if (bytes > prompt_bytes)
    return error{errc::limit,
                 "a prompt with its attachments is limited to " + describe_bytes(prompt_bytes)};
  return {};
}

user_message message_of(const chat_prompt& prompt) {
  user_message made;
  for (const auto& file : prompt.attachments) made.content.emplace_back(block_of(file));
  if (!trim(prompt.text).empty()) made.content.emplace_back(text_block{prompt.text});
  return made;
}

std::string title_of(const chat_prompt& prompt) {
  constexpr std::size_t most = 80;
  auto line = trim(prompt.text);
  line = line.substr(0, line.find_first_of("\r\n"));
  std::string title{utf8_prefix(line, most)};
  repair_utf8(title);
  return title;
}

}  // namespace troupe::protocol
