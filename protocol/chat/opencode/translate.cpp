#include "protocol/chat/opencode/translate.hpp"

#include <algorithm>
#include <utility>

#include "protocol/chat/values.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol::opencode {
namespace {

std::string report_within(const std::string& output) {
  constexpr std::string_view opening = "<task_result>";
  const auto begin = output.find(opening);
  const auto end = output.rfind("</task_result>");
  if (begin == std::string::npos || end == std::string::npos || end < begin) return output;
  return std::string{trim(std::string_view{output}.substr(0, end).substr(begin + opening.size()))};
}

std::string message_in_body(json_view body) {
  const auto parsed = json_text::parse(string_of(body));
  if (!parsed) return {};
  const json_view answer{*parsed};
  for (const auto place : {answer["error"]["message"], answer["message"], answer["error"]})
    if (place.is_string()) return string_of(place);
  return {};
}

/// Without `TypeError: ` before it and a stack trace after it.
std::string bare_message(std::string_view text) {
  text = trim(text.substr(0, text.find("\n    at ")));
  for (std::size_t colon = 0; (colon = text.find(": ")) != std::string_view::npos;) {
    const auto name = text.substr(0, colon);
    if (!name.ends_with("Error") ||
        !std::ranges::all_of(name, [](char c) { return is_alphanumeric(c) || c == '_'; }))
      break;
    text.remove_prefix(colon + 2);
  }
  return std::string{text};
}

}  // namespace

tool_result_block translate_outcome(std::string call_id, json_view part) {
  const auto state = part["state"];
  if (state["status"].is("error")) {
    auto text = string_of(state["error"]);
    return {std::move(call_id), text.empty() ? "The tool failed." : std::move(text), true};
  }
  const auto tool = lower_case(string_of(part["tool"]));
  tool_result_block outcome{std::move(call_id), string_of(state["output"])};
  if (tool == "task") outcome.text = report_within(outcome.text);
  // A command that was stopped has the exit status null. OpenCode answers a call that it cannot
  // read by completing one of `invalid`.
  const auto exit = state["metadata"]["exit"];
  outcome.is_error = (tool == "bash" && !exit.empty() && exit.integer() != 0) || tool == "invalid";
  for (const auto& [_, file] : state["attachments"].elements())
    outcome.attachments.push_back(translate_file(file));
  return outcome;
}

json_text translate_file(json_view file) {
  constexpr std::string_view marker = ";base64,";
  const auto url = string_of(file["url"]);
  const auto type = string_of(file["mime"]);
  object_writer source;
  if (const auto at = url.find(marker); url.starts_with("data:") && at != std::string::npos)
    source.string("type", "base64")
        .string("media_type", type)
        .string("data", std::string_view{url}.substr(at + marker.size()));
  else
    source.string("type", "url").string("url", url);
  return object_writer{}
      .string("type", type.starts_with("image/") ? "image" : "document")
      .raw("source", source.str())
      .finish();
}

token_usage translate_tokens(json_view tokens) {
  token_usage used{count_of(tokens["input"]), count_of(tokens["output"]),
                   count_of(tokens["cache"]["write"]), count_of(tokens["cache"]["read"])};
  // Reasoning is output. The total tells whether this version has counted it apart.
  const auto counted = used.input + used.output + used.cache_write + used.cache_read;
  const auto reasoning = count_of(tokens["reasoning"]);
  if (count_of(tokens["total"]) >= counted + reasoning) used.output += reasoning;
  return used;
}

std::string translate_finish(json_view reason) {
  if (reason.is("tool-calls")) return "tool_use";
  if (reason.is("length")) return "max_tokens";
  return reason.is("stop") || !reason.is_string() ? "end_turn" : string_of(reason);
}

error translate_error(json_view failure, const std::string& provider) {
  const auto data = failure["data"];
  const auto name = string_of(failure["name"]);
  auto message = bare_message(string_of(failure.is_string() ? failure : data["message"]));
  if (message.empty()) message = bare_message(message_in_body(data["responseBody"]));
  if (message.empty()) message = name.empty() ? "OpenCode reported an error" : name;
  if (name == "MessageAbortedError") return {errc::cancelled, message};

  const auto status = data["statusCode"].integer();
  auto details = status ? "status " + std::to_string(*status) : "";
  if (const auto whose = data["providerID"].string().value_or(status ? provider : "");
      !whose.empty())
    details.append(status ? ", " : "").append("provider ").append(whose);
  if (!details.empty()) message += " (" + details + ')';
  return {name == "ProviderAuthError" || status == 401 ? errc::needs_auth : errc::server_error,
          message};
}

}  // namespace troupe::protocol::opencode
