#include "protocol/serving/results.hpp"

#include <algorithm>

#include "protocol/json/access.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/large_text.hpp"
#include "protocol/wire/revisions.hpp"

namespace troupe::protocol {
namespace {

// Revisions are dates, so they compare as text.
constexpr std::string_view first_with_audio = "2025-03-26";
constexpr std::string_view first_with_links = "2025-06-18";

constexpr std::string_view before_id = R"({"jsonrpc":"2.0","id":)";

bool may_be_cached(std::string_view method) {
  return method.ends_with("/list") || method == "resources/read" || method == "server/discover";
}

bool is_wrong_hint(json_view key, json_view value) {
  if (key.is("ttlMs")) return value.integer().value_or(-1) < 0;
  return key.is("cacheScope") && !value.is("public") && !value.is("private");
}

/// If `content` is empty and the client cannot take the structured content, returns a `content`
/// that has it as text. Otherwise returns nothing.
std::string structured_as_text(json_view result, json_view content, bool knows_structure) {
  if (!content.is_array() || content.elements() != json_children::end()) return {};
  const auto structured = result["structuredContent"];
  if (structured.empty() || (knows_structure && structured.is_object())) return {};
  return '[' + text_block(structured.text()) + ']';
}

std::string legacy_block(std::string_view revision, json_view block) {
  const auto type = block["type"];
  if (type.is("audio") && revision < first_with_audio)
    return text_block("[audio of type " + block["mimeType"].string().value_or("unknown") +
                      ", which this revision of MCP cannot carry]");
  if (type.is("resource_link") && revision < first_with_links)
    return text_block(block["uri"].string().value_or(""));
  return std::string{block.text()};
}

/// `content` is a list of blocks in a tool's result, and one block in a prompt's message.
std::string legacy_content(std::string_view revision, json_view content) {
  if (!content.is_array()) return legacy_block(revision, content);
  std::string blocks = "[]";
  for (const auto& block : content.elements())
    append_element(blocks, legacy_block(revision, block.value));
  return blocks;
}

std::string legacy_messages(std::string_view revision, json_view messages) {
  std::string list = "[]";
  for (const auto& message : messages.elements()) {
    object_writer out;
    for (const auto& [key, value] : message.value.members())
      out.raw(*key.string(),
              key.is("content") ? legacy_content(revision, value) : std::string{value.text()});
    append_element(list, out.str());
  }
  return list;
}

/// Writes a result's members straight into its response.
class rpc_result_writer {
 public:
  rpc_result_writer(std::string_view id, const json_text& result) : result_(result) {
    text_.before.reserve(id.size() + std::min(result.text().size(), large) + additions);
    text_.before.append(before_id).append(id).append(R"(,"result":{)");
  }

  /// Both are JSON text.
  void add(std::string_view key, std::string_view value) {
    auto& out = text_.last();
    if (value.size() >= large) reserve_large(out, out.size() + result_.text().size() + additions);
    if (!out.ends_with('{')) out += ',';
    out.append(key).append(1, ':').append(value);
  }

  /// Adds a member of the result unchanged. A large one is shared, and not copied.
  void keep(json_view key, json_view value) {
    // Sharing keeps the whole line alive, while a client's queue counts only what it will send.
    const auto size = value.text().size();
    if (size < large || 2 * size <= json_text_access::whole(result_).size())
      return add(key.text(), value.text());
    add(key.text(), {});
    text_.shared = slice(result_, value);
  }

  spliced_text finish() {
    text_.last().append("}}");
    return std::move(text_);
  }

 private:
  static constexpr std::size_t large = std::size_t{1} << 20;
  static constexpr std::size_t additions = 256;

  const json_text& result_;
  spliced_text text_;
};

}  // namespace

spliced_text modern_response(std::string_view id, std::string_view method, const json_text& result,
                             std::string_view server_info) {
  rpc_result_writer out{id, result};
  object_writer meta;
  json_view type;
  bool timed = false;
  bool scoped = false;
  for (const auto& [key, value] : json_view{result}.members()) {
    if (may_be_cached(method) && is_wrong_hint(key, value)) continue;
    if (key.is("resultType")) type = value;
    timed = timed || key.is("ttlMs");
    scoped = scoped || key.is("cacheScope");
    if (!key.is("_meta")) {
      out.keep(key, value);
      continue;
    }
    for (const auto& entry : value.members())
      if (!entry.key.is(meta_key::server_info)) meta.raw(*entry.key.string(), entry.value.text());
  }
  if (type.empty()) out.add(R"("resultType")", R"("complete")");
  const bool cacheable = may_be_cached(method) && !type.is("input_required");
  if (cacheable && !timed) out.add(R"("ttlMs")", "0");
  if (cacheable && !scoped) out.add(R"("cacheScope")", R"("private")");
  out.add(R"("_meta")", meta.raw(meta_key::server_info, server_info).str());
  return out.finish();
}

spliced_text legacy_response(std::string_view id, std::string_view revision,
                             const json_text& result) {
  const bool lacks_content = revision < first_with_links;
  rpc_result_writer out{id, result};
  for (const auto& [key, value] : json_view{result}.members()) {
    if (key.is("resultType") || key.is("ttlMs") || key.is("cacheScope")) continue;
    if (key.is("structuredContent") && !value.is_object()) continue;
    const auto substitute =
        key.is("content") ? structured_as_text(result, value, !lacks_content) : "";
    if (!substitute.empty())
      out.add(key.text(), substitute);
    else if (lacks_content && key.is("content"))
      out.add(key.text(), legacy_content(revision, value));
    else if (lacks_content && key.is("messages"))
      out.add(key.text(), legacy_messages(revision, value));
    else
      out.keep(key, value);
  }
  return out.finish();
}

spliced_text with_items(spliced_text response, std::string_view id, const json_text& items) {
  // A short list is cheaper to copy than to write as a piece of its own.
  constexpr std::size_t least_shared = std::size_t{16} << 10;
  spliced_text out{std::move(response).joined()};
  const auto at = out.before.find("[]", before_id.size() + id.size());
  out.shared = items;
  out.after = out.before.substr(at + 2);
  out.before.resize(at);
  if (items.text().size() < least_shared) return std::move(out).joined();
  return out;
}

std::string text_block(std::string_view text) {
  return object_writer{}.string("type", "text").string("text", text).str();
}

void append_element(std::string& array, std::string_view element) {
  array.pop_back();
  if (array.size() > 1) array += ',';
  array.append(element) += ']';
}

}  // namespace troupe::protocol
