#include "protocol/tools/content.hpp"

#include <utility>

#include "protocol/text/base64.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

class model_text_renderer final : public content_visitor {
 public:
  std::string joined;

 private:
  void write_text(std::string text) override {
    if (std::exchange(is_first_, false))
      joined = std::move(text);
    else
      joined.append("\n").append(text);
  }

  void write_json(json_view value) override { write_text(std::string{value.text()}); }

  /// A host gives a model images and audio as such. No model takes other bytes.
  void write_binary(const std::string& kind, json_view body, std::string_view /*field*/) override {
    if (kind == "resource")
      write_text("[binary resource: " + escape_line(body["uri"].string().value_or("")) + ']');
  }

  bool is_first_ = true;
};

content_kind content_kind_of(json_view type) {
  if (type.is("text")) return content_kind::text;
  if (type.is("image")) return content_kind::image;
  if (type.is("audio")) return content_kind::audio;
  if (type.is("resource_link")) return content_kind::resource_link;
  return type.is("resource") ? content_kind::resource : content_kind::other;
}

content_annotations read_content_annotations(json_view given) {
  const auto is_for = [audience = given["audience"]](std::string_view role) {
    for (const auto& each : audience.elements())
      if (each.value.is(role)) return true;
    return !audience.is_array();
  };
  return {is_for("user"), is_for("assistant"), given["priority"].number(),
          given["lastModified"].string().value_or("")};
}

}  // namespace

void content_visitor::add_tool_result(json_view result) {
  for (const auto& block : result["content"].elements()) add_block(block.value);
  if (has_text_) return;
  if (const auto structured = result["structuredContent"]; !structured.empty())
    write_json(structured);
}

void content_visitor::add_block(json_view block) {
  const auto type = block["type"];
  if (auto text = block["text"].string(); text && type.is("text"))
    add_text(std::move(*text));
  else if (type.is("image") || type.is("audio"))
    write_binary(type.is("image") ? "image" : "audio", block, "data");
  else if (type.is("resource"))
    add_resource(block["resource"]);
  else if (const auto uri = block["uri"].string(); uri && type.is("resource_link"))
    write_text("[link: " + escape_line(*uri) + ']');
  else
    write_json(block);
}

void content_visitor::add_resource(json_view body) {
  if (auto text = body["text"].string())
    add_text(std::move(*text));
  else
    write_binary("resource", body, "blob");
}

void content_visitor::add_text(std::string text) {
  has_text_ = has_text_ || !text.empty();
  write_text(std::move(text));
}

std::string text_for_model(json_view result) {
  model_text_renderer renderer;
  renderer.add_tool_result(result);
  return std::move(renderer.joined);
}

result_block read_result_block(json_text raw) {
  const json_view block{raw};
  const auto kind = content_kind_of(block["type"]);
  const bool is_embedded = kind == content_kind::resource;
  const auto body = is_embedded ? block["resource"] : block;
  const auto field = [&](std::string_view key) { return body[key].string().value_or(""); };
  return {kind,
          field("text"),
          from_base64(field(is_embedded ? "blob" : "data")).value_or(""),
          field("mimeType"),
          field("uri"),
          field("name"),
          field("description"),
          read_content_annotations(block["annotations"]),
          std::move(raw)};
}

}  // namespace troupe::protocol
