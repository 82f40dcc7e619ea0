#pragma once

#include <fstream>
#include <string>
#include <utility>

#include <nlohmann/json.hpp>
#include <troupe/models.hpp>

namespace troupe::test {

constexpr std::pair<const char*, model_api> model_apis[]{
    {"anthropic", model_api::anthropic},
    {"openai_chat", model_api::openai_chat},
    {"openai_responses", model_api::openai_responses},
    {"gemini", model_api::gemini}};

/// `schemas` has awkward schemas by name, each with `valid` arguments. `responses` has a response
/// of each API, which calls `mcp__s__add`.
inline json model_samples(const std::string& name) {
  return json::parse(std::ifstream{TROUPE_SOURCE_DIR "/tests/data/models/" + name + ".json"});
}

inline tool awkward_tool(const std::string& name) {
  return {.name = name, .input_schema = json_text::from(model_samples("schemas")[name]["schema"])};
}

inline tool_result result_with(const json& content, bool is_error = false) {
  return {json_text::from({{"content", content}, {"isError", is_error}})};
}

/// The default is the first bytes of a PNG file, declared as something else.
inline json image_block_of(const std::string& data = "iVBORw0KGgoAAAAA") {
  return {{"type", "image"}, {"mimeType", "image/jpeg"}, {"data", data}};
}

}  // namespace troupe::test
