#include "protocol/wire/call_meta.hpp"

#include "protocol/json/writer.hpp"

namespace troupe::protocol {
namespace {

constexpr std::string_view call_id_key = "troupe/callId";
constexpr std::size_t longest_call_id = 256;

}  // namespace

bool is_connection_meta_key(std::string_view key) {
  return key == "progressToken" || key.starts_with("io.modelcontextprotocol/");
}

result<json_text> call_meta_of(const std::string& id, const json_text& meta) {
  const json_view given{meta};
  if (!given.empty() && !given.is_null() && !given.is_object())
    return error{errc::usage, "a call's _meta must be a JSON object"};
  if (id.size() > longest_call_id)
    return error{errc::usage,
                 "a call's id can have at most " + std::to_string(longest_call_id) + " bytes"};
  if (id.empty() && !given.is_object()) return json_text{};
  object_writer all;
  for (const auto& [key, value] : given.members()) {
    const auto name = key.string().value_or("");
    if (is_connection_meta_key(name))
      return error{errc::usage, "Troupe itself sets " + json_string(name) + " in _meta"};
    if (name != call_id_key || id.empty()) all.raw(name, value.text());
  }
  if (!id.empty()) all.string(call_id_key, id);
  return all.finish();
}

std::string call_id_in(json_view meta) {
  json_view found;
  for (const auto& [key, value] : meta.members())
    if (key.is(call_id_key) || (found.empty() && key.is("claudecode/toolUseId"))) found = value;
  auto id = found.string().value_or("");
  return id.size() <= longest_call_id ? id : "";
}

}  // namespace troupe::protocol
