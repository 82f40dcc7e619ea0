#include "protocol/chat/acp/normaliser.hpp"

#include "protocol/chat/values.hpp"
#include "protocol/http/url.hpp"
#include "protocol/json/array.hpp"
#include "protocol/text/base64.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

constexpr std::int64_t login_required_code = -32000;

json_text object_or(json_view value, const char* key, const std::string& otherwise) {
  if (value.members() != std::default_sentinel) return unchecked_json(std::string{value.text()});
  return object_writer{}.string(key, otherwise).finish();
}

/// Unset unless the content has a diff.
std::optional<tool_use_block> edit_in(json_view content) {
  std::vector<std::string> edits;
  bool creates = false;
  for (const auto& [index, item] : content.elements()) {
    if (!item["type"].is("diff")) continue;
    creates = string_of(item["oldText"]).empty();
    edits.push_back(object_writer{}
                        .string("file_path", string_of(item["path"]))
                        .string("old_string", string_of(item["oldText"]))
                        .string("new_string", string_of(item["newText"]))
                        .str());
  }
  if (edits.empty()) return std::nullopt;
  if (edits.size() > 1)
    return tool_use_block{
        {}, "MultiEdit", object_writer{}.raw("edits", array_of(edits, std::identity{})).finish()};
  if (!creates) return tool_use_block{{}, "Edit", unchecked_json(std::move(edits.front()))};
  const json_view only{edits.front()};
  return tool_use_block{{},
                        "Write",
                        object_writer{}
                            .raw("file_path", only["file_path"].text())
                            .raw("content", only["new_string"].text())
                            .finish()};
}

std::string outcome_text(json_view content, json_view raw) {
  std::string text;
  const auto add = [&](json_view block) {
    if (block["text"].is_string())
      text.append(text.empty() ? "" : "\n").append(string_of(block["text"]));
  };
  for (const auto& [index, item] : content.elements()) add(item["content"]);
  if (!text.empty() || raw.is_null()) return text;
  for (const auto& [index, block] : raw["result"]["content"].elements()) add(block);
  return !text.empty() ? text : raw.string().value_or(std::string{raw.text()});
}

}  // namespace

json_view acp_normaliser::call::operator[](const std::string& key) const {
  const auto found = fields.find(key);
  return found != fields.end() ? json_view{found->second} : json_view{};
}

std::vector<chat_message> acp_normaliser::on_update(json_view update) {
  messages out;
  const auto kind = update["sessionUpdate"];
  if (kind.is("agent_message_chunk")) on_chunk(stream_kind::text, update["content"], out);
  if (kind.is("agent_thought_chunk")) on_chunk(stream_kind::thinking, update["content"], out);
  if (kind.is("tool_call") || kind.is("tool_call_update")) on_call(update, out);
  if (kind.is("plan")) on_plan(update["entries"], out);
  if (kind.is("usage_update") && update["cost"]["currency"].is("USD"))
    total_cost_ = update["cost"]["amount"].number();
  return out;
}

void acp_normaliser::on_chunk(stream_kind kind, json_view content, messages& out) {
  auto text = string_of(content["text"]);
  if (text.empty()) return;
  if (streaming_ != kind) end_text(out);
  streaming_ = kind;
  streamed_ += text;
  out.push_back({.body = stream_event{kind, std::move(text)}});
}

void acp_normaliser::end_text(messages& out) {
  const auto kind = std::exchange(streaming_, stream_kind::other);
  if (kind == stream_kind::text) add_block(text_block{std::exchange(streamed_, {})}, out);
  if (kind == stream_kind::thinking) add_block(thinking_block{std::exchange(streamed_, {})}, out);
}

void acp_normaliser::add_block(content_block block, messages& out) {
  out.push_back(
      {.body = assistant_message{{std::move(block)}, "acp-" + std::to_string(++blocks_)}});
}

void acp_normaliser::on_plan(json_view entries, messages& out) {
  end_text(out);
  const auto id = "plan-" + std::to_string(blocks_);
  add_block(tool_use_block{id, "TodoWrite", object_writer{}.raw("todos", entries.text()).finish()},
            out);
  out.push_back({.body = user_message{{tool_result_block{id, "The plan was updated."}}}});
}

auto acp_normaliser::merge(json_view update) -> call& {
  auto& known = calls_[string_of(update["toolCallId"])];
  for (const auto& [key, value] : update.members())
    if (!value.is_null() && value.text() != "{}") known.fields[string_of(key)] = value.text();
  known.is_codex_mcp_call =
      known.is_codex_mcp_call || update["_meta"]["is_mcp_tool_call"].is_true();
  if (known.first_title.empty()) known.first_title = string_of(update["title"]);
  return known;
}

/// The protocol has no field for a tool's name, so each agent marks an MCP tool in its own way.
tool_use_block acp_normaliser::use_of(const call& known) const {
  const auto id = string_of(known["toolCallId"]);
  const auto title = string_of(known["title"]);
  const auto input = known["rawInput"];
  const auto meta = known["_meta"];
  const auto named = [&](std::string name, const char* key = title_only_key) {
    return tool_use_block{id, std::move(name), object_or(input, key, title)};
  };
  if (known.is_codex_mcp_call)
    return {id, "mcp__" + string_of(input["server"]) + "__" + string_of(input["tool"]),
            unchecked_json(
                std::string{input["arguments"].is_object() ? input["arguments"].text() : "{}"})};
  if (const auto mcp = meta["gemini-cli"]["mcp"]; mcp.is_object())
    return named("mcp__" + string_of(mcp["server_name"]) + "__" + string_of(mcp["tool_name"]));
  auto own_name = known["name"].string().value_or(string_of(meta["toolName"]));
  if (own_name.starts_with("mcp__")) return named(own_name);
  const auto kind = known["kind"].string().value_or("other");
  const auto& first = known.first_title;
  for (const auto& server : servers_)
    if (kind == "other" && first.find(' ') == std::string::npos &&
        (first.starts_with(server + '-') || first.starts_with(server + '_')))
      return named("mcp__" + server + "__" + first.substr(server.size() + 1));
  if (auto edit = edit_in(known["content"]); edit && kind == "edit")
    return {id, std::move(edit->name), std::move(edit->input)};
  // Only Gemini CLI is known to have the whole command as the title.
  if (kind == "execute")
    return named("Bash", id.starts_with("run_shell_command") ? "command" : title_only_key);
  if (kind == "fetch") return named("WebFetch");
  if (kind == "switch_mode") return named("ExitPlanMode");
  std::vector<std::string> places;
  for (const auto& [index, place] : known["locations"].elements())
    places.push_back(string_of(place["path"]));
  if (kind == "read" && places.size() == 1)
    return {id, "Read", object_writer{}.string("file_path", places.front()).finish()};
  if (own_name.empty())
    own_name = kind != "other" ? kind : first.substr(0, first.find_first_of("(:"));
  return named(own_name.empty() ? "tool" : own_name);
}

void acp_normaliser::announce(call& known, messages& out) {
  if (std::exchange(known.is_announced, true)) return;
  end_text(out);
  add_block(use_of(known), out);
}

void acp_normaliser::on_call(json_view update, messages& out) {
  auto& known = merge(update);
  const auto status = known["status"];
  // A pending call may still lack its input.
  if (status.empty() || status.is("pending")) return;
  announce(known, out);
  if (status.is("in_progress")) return;
  auto id = string_of(update["toolCallId"]);
  out.push_back(
      {.body = user_message{{tool_result_block{
           id, outcome_text(known["content"], known["rawOutput"]), status.is("failed")}}}});
  calls_.erase(id);
}

std::vector<chat_message> acp_normaliser::on_permission(std::string id, json_view tool_call) {
  messages out;
  auto& known = merge(tool_call);
  announce(known, out);
  auto use = use_of(known);
  out.push_back({.body = chat_request{std::move(id), std::move(use.name), std::move(use.id),
                                      std::move(use.input)}});
  return out;
}

std::vector<chat_message> acp_normaliser::on_response(json_view response) {
  messages out;
  end_text(out);
  calls_.clear();
  const auto reason = string_of(response["result"]["stopReason"]);
  const auto used = response["result"]["usage"];
  turn_result ended{
      .stop_reason = reason,
      .usage = {count_of(used["inputTokens"]), count_of(used["outputTokens"]),
                count_of(used["cachedWriteTokens"]), count_of(used["cachedReadTokens"])},
      .cost_known = total_cost_ && has_start_cost_};
  if (ended.cost_known) ended.cost_usd = std::max(*total_cost_ - start_cost_, 0.0);
  has_start_cost_ = total_cost_.has_value();
  start_cost_ = total_cost_.value_or(0);
  if (reason == "cancelled") mark_failed(ended, {errc::cancelled, "cancelled"});
  if (const auto failure = response["error"]; !failure.empty())
    mark_failed(ended, acp_error(failure));
  out.push_back({.body = std::move(ended)});
  return out;
}

error acp_error(json_view failure) {
  auto message = failure["message"].string().value_or("the agent has failed");
  if (const auto data = failure["data"]; !data.empty() && !data.is_null())
    message += ": " + data.string().value_or(std::string{data.text()});
  return {failure["code"].integer() == login_required_code ? errc::needs_auth : errc::server_error,
          escape_text(message)};
}

std::string acp_prompt(const chat_prompt& prompt) {
  std::vector<std::string> blocks;
  const auto add_text = [&](const std::string& text) {
    blocks.push_back(object_writer{}.string("type", "text").string("text", text).str());
  };
  for (const auto& file : prompt.attachments) {
    if (file.mime_type == "text/plain") {
      add_text("The attachment " + file.name + ":\n" + file.data);
      continue;
    }
    const bool is_image = file.mime_type.starts_with("image/");
    object_writer content;
    content.string("mimeType", file.mime_type)
        .string(is_image ? "data" : "blob", base64(file.data));
    if (is_image)
      blocks.push_back(content.string("type", "image").str());
    else
      blocks.push_back(
          object_writer{}
              .string("type", "resource")
              .raw("resource",
                   content.string("uri", "attachment:" + percent_encode(file.name)).str())
              .str());
  }
  if (!prompt.text.empty()) add_text(prompt.text);
  return array_of(blocks, std::identity{});
}

}  // namespace troupe::protocol
