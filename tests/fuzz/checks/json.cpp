// The JSON grammar, views and writer against simdjson and nlohmann, and the text helpers.

#include <nlohmann/json.hpp>
#include <troupe/result.hpp>

#include "apps/relay/envelope.hpp"
#include "protocol/json/validate.hpp"
#include "protocol/json/view.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/models/schema_repair.hpp"
#include "protocol/serving/envelope.hpp"
#include "protocol/text/base64.hpp"
#include "protocol/text/text.hpp"
#include "protocol/text/utf8.hpp"
#include "tests/fuzz/support/tools.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {
namespace {

using protocol::json_view;

void check_text(std::string_view input, const std::string& repaired) {
  bool decodes = true;
  for (auto rest = input; !rest.empty() && decodes;) {
    const auto [code, length] = protocol::decode_utf8(rest);
    decodes = code != protocol::invalid_sequence;
    rest.remove_prefix(length);
  }
  MUST(decodes == protocol::is_valid_utf8(input));
  MUST(decodes == (repaired == input));
  MUST(protocol::is_valid_utf8(repaired));
  MUST(is_printable(protocol::escape_line(input)));

  const auto quoted = protocol::json_string(input);
  MUST(json::parse(quoted) == repaired);
  MUST(json_view{quoted}.string() == repaired);
  MUST(json_view{quoted}.is(repaired));

  MUST(protocol::from_base64(protocol::base64(input)) == input);
  if (const auto bytes = protocol::from_base64(input))
    MUST(protocol::base64(*bytes).size() == input.size());
}

bool passes_grammar(std::string_view text, std::size_t depth) {
  text = protocol::trim(text);
  const auto extent = protocol::measure_json(text, depth);
  MUST(extent.end <= text.size());
  return extent.verdict == protocol::json_verdict::valid && extent.end == text.size();
}

/// Reads through the view alone.
json tree_of(json_view value) {
  if (const auto text = value.string()) return *text;
  if (const auto whole = value.integer()) return *whole;
  if (const auto real = value.number()) return *real;
  if (const auto flag = value.boolean()) return *flag;
  if (!value.is_object() && !value.is_array()) return json::parse(value.text());
  auto tree = value.is_object() ? json::object() : json::array();
  for (const auto& element : value.elements()) tree.push_back(tree_of(element.value));
  for (const auto& member : value.members()) {
    const auto key = member.key.string().value();
    if (!tree.contains(key)) MUST(value[key].text().data() == member.value.text().data());
    tree[key] = tree_of(member.value);
  }
  return tree;
}

void compare_with_nlohmann(const json_text& text) {
  try {
    const auto tree = json::parse(text.text());
    MUST(tree == tree_of(text));
  } catch (const json::exception& refusal) {
    constexpr int number_overflow = 406;
    MUST(refusal.id == number_overflow ||
         std::string_view{refusal.what()}.find("surrogate") != std::string_view::npos);
  }
  MUST(is_json_line(json_text::from(text.value()).text()));
}

/// Visits every value that a view finds, in text that need not be JSON.
void walk_unchecked(json_view value, std::string_view input, int depth) {
  const auto text = value.text();
  MUST(text.empty() || (text.begin() >= input.begin() && text.end() <= input.end()));
  if (const auto content = value.string()) MUST(content->size() <= 3 * text.size());
  if (depth == 0) return;
  for (const auto& child : value.is_array() ? value.elements() : value.members()) {
    walk_unchecked(child.key, input, 0);
    walk_unchecked(child.value, input, depth - 1);
  }
}

/// The relay's views and `id_of_unreadable_request` read what may be anything.
void scan_unchecked(std::string_view input) {
  constexpr int deepest_in_relay = 6;
  walk_unchecked(relay::value_in(input), input, deepest_in_relay);
  const auto id = protocol::id_of_unreadable_request(input);
  MUST(id.empty() || (protocol::is_valid_id(id) && passes_grammar(id.text(), 1)));
}

}  // namespace

void check_json(std::string_view input) {
  std::string repaired{input};
  protocol::repair_utf8(repaired);
  check_text(input, repaired);
  scan_unchecked(input);

  // The fast path must pass nothing that the grammar refuses, also at the limit of depth.
  constexpr std::size_t shallow = 4;
  if (protocol::is_plain_json(std::string{input}, shallow))
    MUST(repaired == input && passes_grammar(input, shallow));

  const auto parsed = json_text::parse(std::string{input});
  if (parsed) {
    MUST(is_json_line(parsed->text()));
    compare_with_nlohmann(*parsed);
    const auto mended = protocol::repair_schema(*parsed, protocol::provider::all);
    MUST(is_json_line(mended.schema.text()));
  } else if (parsed.error().code != errc::limit) {
    // nlohmann skips a byte-order mark, and stops at a NUL.
    MUST(input.starts_with("\xEF\xBB\xBF") || input.find('\0') != std::string_view::npos ||
         !json::accept(repaired));
  }
}

}  // namespace troupe::fuzz
