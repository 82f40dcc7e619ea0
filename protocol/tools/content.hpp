#pragma once

// What the blocks of a result say, for a model and for a person alike.

#include <string>
#include <string_view>

#include <troupe/tool.hpp>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

/// Takes a result apart, and leaves it to a subclass how each part is written.
class content_visitor {
 public:
  /// Each block, and then `structuredContent` if none of them had any text.
  void add_tool_result(json_view result);
  void add_block(json_view block);
  /// The contents of a resource, whether read or embedded.
  void add_resource(json_view body);

 protected:
  ~content_visitor() = default;

  virtual void write_text(std::string text) = 0;
  /// Structured content, or a block of an unknown kind.
  virtual void write_json(json_view value) = 0;
  /// `kind` is `image`, `audio` or `resource`, and that `field` of `body` has the data in base64.
  virtual void write_binary(const std::string& kind, json_view body, std::string_view field) = 0;

 private:
  void add_text(std::string text);

  bool has_text_ = false;
};

/// As `tool_result::text`.
std::string text_for_model(json_view result);

/// One of `tool_result::blocks`.
result_block read_result_block(json_text raw);

}  // namespace troupe::protocol
