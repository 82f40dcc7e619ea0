#include "protocol/json/writer.hpp"
#include "protocol/serving/results.hpp"
#include "protocol/text/base64.hpp"
#include "services/server/instance/reply_access.hpp"

namespace troupe {

using protocol::json_view;
using protocol::object_writer;
using serving::primitive_kind;

namespace {

/// The list that a result must have.
std::string_view list_key(primitive_kind kind) {
  if (kind == primitive_kind::tool) return "content";
  return kind == primitive_kind::prompt ? "messages" : "contents";
}

std::string output_faults(json_view result, const serving::registered_handler& source) {
  if (!source.output || result["isError"].is_true()) return {};
  const auto structured = result["structuredContent"];
  return structured.empty() ? "It has no structured content" : source.output->faults(structured);
}

}  // namespace

reply::reply(std::string text) : reply(kind::text, std::move(text)) {}

reply::reply(kind what, std::string content, std::string mime_type)
    : kind_(what), content_(std::move(content)), mime_type_(std::move(mime_type)) {}

reply reply::of_value(const json_text& value) {
  if (auto text = json_view{value}.string()) return std::move(*text);
  return {kind::value, std::string{value.empty() ? "null" : value.text()}, "application/json"};
}

reply reply::binary(std::string_view bytes, std::string mime_type) {
  return {kind::binary, protocol::base64(bytes), std::move(mime_type)};
}

reply reply::failure(std::string message) {
  return {kind::failure, std::move(message)};
}

reply reply::not_found(std::string message) {
  return {kind::not_found, std::move(message)};
}

reply reply::raw_text(const json_text& result) {
  return {kind::raw, std::string{result.text()}};
}

std::string reply_access::content_block(const reply& outcome) {
  if (outcome.kind_ != reply::kind::binary) return protocol::text_block(outcome.content_);
  const auto& mime_type = outcome.mime_type_;
  if (!mime_type.starts_with("image/") && !mime_type.starts_with("audio/"))
    return object_writer{}
        .string("type", "resource")
        .raw("resource", resource_contents(outcome, "attachment:result", {}))
        .str();
  return object_writer{}
      .string("type", mime_type.substr(0, mime_type.find('/')))
      .string("data", outcome.content_)
      .string("mimeType", mime_type)
      .str();
}

std::string reply_access::resource_contents(const reply& outcome, const std::string& uri,
                                            std::string_view mime_type) {
  const bool binary = outcome.kind_ == reply::kind::binary;
  if (mime_type.empty() || (binary && !outcome.mime_type_.empty())) mime_type = outcome.mime_type_;
  object_writer contents;
  contents.string("uri", uri);
  if (!mime_type.empty()) contents.string("mimeType", mime_type);
  return contents.string(binary ? "blob" : "text", outcome.content_).str();
}

std::string reply_access::wrap(const reply& outcome, const serving::registered_handler& source,
                               const std::string& uri) {
  if (outcome.kind_ == reply::kind::raw) return outcome.content_;
  const bool tool = source.kind == primitive_kind::tool;
  const auto only =
      tool ? content_block(outcome)
      : source.kind == primitive_kind::prompt
          ? object_writer{}.string("role", "user").raw("content", content_block(outcome)).str()
          : resource_contents(outcome, uri, source.mime_type);
  object_writer result;
  result.raw(list_key(source.kind), '[' + only + ']');
  if (tool && outcome.kind_ == reply::kind::value)
    result.raw("structuredContent", outcome.content_);
  return result.str();
}

result<std::string> reply_access::to_result(const reply& outcome,
                                            const serving::registered_handler& source,
                                            const std::string& uri) {
  if (outcome.kind_ == reply::kind::failure || is_not_found(outcome))
    return error{errc::server_error, outcome.content_};
  auto text = wrap(outcome, source, uri);
  const auto key = list_key(source.kind);
  if (outcome.kind_ == reply::kind::raw && !json_view{text}[key].is_array())
    return error{errc::server_error,
                 "the handler's result has no list \"" + std::string{key} + '"'};
  if (const auto faults = output_faults(json_view{text}, source); !faults.empty())
    return error{errc::server_error,
                 "The tool's result does not fit its output schema:\n" + faults};
  return text;
}

}  // namespace troupe
