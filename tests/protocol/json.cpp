#include <rapidcheck.h>
#include <nlohmann/json.hpp>
#include <troupe/result.hpp>
#include <troupe/tool.hpp>

#include "protocol/json/validate.hpp"
#include "protocol/json/view.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"
#include "protocol/text/utf8.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::protocol;

namespace {

/// Pieces that, joined at random, are often JSON and often very nearly so.
std::string jumble() {
  const auto piece =
      rc::gen::element<std::string>("{", "}", "[", "]", "[", "]", ",", ":", " ",
                                    "\"k\":", "\"a\\\\\"", "\"\\u00e9 and more text\"", "\"\\x\"",
                                    "\"", "\t", "0", "-", "12", ".5", "e3", "true", "nul", "null");
  std::string text;
  for (const auto& part :
       *rc::gen::scale(0.08, rc::gen::container<std::vector<std::string>>(piece)))
    text += part;
  return text;
}

json random_tree(int depth) {
  const auto text = [] { return json_text::from(*rc::gen::arbitrary<std::string>()).value(); };
  const int kind = *rc::gen::resize(100, rc::gen::inRange(0, depth == 0 ? 3 : 6));
  if (kind == 0) return text();
  if (kind == 1) return *rc::gen::arbitrary<std::int64_t>();
  if (kind == 2) return *rc::gen::arbitrary<bool>();
  auto tree = kind == 3 ? json::array() : json::object();
  for (int left = *rc::gen::resize(100, rc::gen::inRange(0, 4)); left > 0; --left)
    (kind == 3 ? tree.emplace_back() : tree[text().get<std::string>()]) = random_tree(depth - 1);
  return tree;
}

json rebuilt(json_view value) {
  if (value.is_string()) return *value.string();
  if (value.boolean()) return *value.boolean();
  if (value.integer()) return *value.integer();
  auto tree = value.is_array() ? json::array() : json::object();
  for (const auto& element : value.elements()) tree.push_back(rebuilt(element.value));
  for (const auto& member : value.members())
    tree[*member.key.string()] = rebuilt(value[*member.key.string()]);
  return tree;
}

}  // namespace

CAF_TEST(the grammar accepts what another parser accepts) {
  CAF_CHECK(rc::check([] {
    for (int round = 0; round < 50; ++round) {
      const auto text = jumble();
      const auto lenient = json_text::parse(text).has_value();
      // Only nlohmann minds the size of a number.
      if (text.find("e3") == std::string::npos || !lenient)
        RC_ASSERT(lenient == json::accept(text));
      if (is_plain_json(text, 256)) RC_ASSERT(lenient);
    }
  }));
}

CAF_TEST(a view finds every value of a tree however it is written) {
  CAF_CHECK(rc::check([] {
    const auto tree = random_tree(3);
    const auto text =
        json_text::parse(tree.dump(*rc::gen::element(-1, 2), ' ', *rc::gen::arbitrary<bool>()));
    RC_ASSERT(text->text().find('\n') == std::string_view::npos);
    RC_ASSERT(rebuilt(*text).dump() == tree.dump());
  }));
}

CAF_TEST(a string ends in the same place wherever its escapes fall) {
  CAF_CHECK(rc::check([] {
    for (int round = 0; round < 50; ++round) {
      std::string inner;
      for (int piece = *rc::gen::inRange(0, 12); piece > 0; --piece) {
        const auto part = *rc::gen::element<std::string>("a", "a", R"(\\)", R"(\")", R"(\n)",
                                                         R"(\/)", R"(\u0041)", "]");
        for (int count = *rc::gen::element(1, 1, 2, 7, 15, 140); count > 0; --count) inner += part;
      }
      const auto text = "[\"" + inner + R"(",{"after":"some text to fill a block"}])";
      RC_ASSERT(is_plain_json(text, 256));
      RC_ASSERT(rebuilt(*json_text::parse(text)) == json::parse(text));

      auto damaged = text;
      damaged[*rc::gen::inRange<std::size_t>(2, inner.size() + 3)] =
          *rc::gen::element('\\', '"', '\t', 'x');
      RC_ASSERT(json_text::parse(damaged).has_value() == json::accept(damaged));
      if (is_plain_json(damaged, 256)) RC_ASSERT(json::accept(damaged));
    }
  }));
}

CAF_TEST(any bytes can be quoted) {
  CAF_CHECK(rc::check([](std::string bytes) {
    const auto written = protocol::json_string(bytes);
    repair_utf8(bytes);
    RC_ASSERT(is_valid_utf8(bytes));
    RC_ASSERT(json::parse(written).get<std::string>() == bytes);
  }));
}

CAF_TEST(text keeps its spelling and odd values can still be read) {
  const std::string odd =
      R"({"z":1.50,"a":123456789012345678901234567890,"s":"\ud800!","e":1e999})";
  const auto text = *json_text::parse(' ' + odd + '\n');
  CAF_CHECK(text.text() == odd);
  const auto tree = text.value();
  CAF_CHECK(tree["s"] == "\xEF\xBF\xBD!");
  CAF_CHECK(tree["a"] > 1e29 && tree["e"] > 1e300);
  CAF_CHECK(json_view{R"("\ud83d\ude00")"}.is("😀"));
}

CAF_TEST(nesting is limited at exactly the stated depth) {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  CAF_CHECK(json_text::parse(nested(256)).has_value());
  CAF_CHECK(json_text::parse(nested(257)).error().code == errc::limit);
  CAF_CHECK(!is_plain_json(nested(257), 256));
  CHECK_CONTAINS(json_text::parse(nested(1'000'000)).error().message, "256 levels");
  CHECK_CONTAINS(json_text::parse("{\"a\":x}").error().message, "byte 6");
}

CAF_TEST(a tool result gives its text and whether it is an error) {
  const tool_result answer{*json_text::parse(
      R"({"content":[{"type":"text","text":""},{"type":"image"},{"text":"b","type":"text"}],"isError":true})")};
  CAF_CHECK_EQUAL(answer.text(), "\nb");
  CAF_CHECK(answer.is_error());
  CAF_CHECK(!tool_result{}.is_error());
}

CAF_TEST(the text of a tool result has its resources and links and lone structured content) {
  const auto text_of = [](const std::string& members) {
    return tool_result{*json_text::parse('{' + members + '}')}.text();
  };
  CAF_CHECK_EQUAL(text_of(R"("content":[{"type":"text","text":"a"},
      {"type":"resource","resource":{"uri":"note://b","text":"b"}},
      {"type":"resource_link","uri":"note://c","name":"c"},
      {"type":"resource","resource":{"uri":"note://d","blob":"AA=="}},
      {"type":"later"}],"structuredContent":{"a":1})"),
                  "a\nb\n[link: note://c]\n[binary resource: note://d]\n{\"type\":\"later\"}");
  CAF_CHECK_EQUAL(text_of(R"("content":[],"structuredContent":{"n":1.0})"), R"({"n":1.0})");
}

CAF_TEST(control sequences become visible) {
  CAF_CHECK_EQUAL(escape_line("a\x1b[2J\r\n\xC2\x9B\xFF\xE2\x80\xAE\xC3\xA9"),
                  "a\\x1b[2J\\x0d\\n\\u009b\\xff\\u202eé");
  CAF_CHECK_EQUAL(escape_text("a\r\n\tb\rc"), "a\n\tb\\x0dc");
  CAF_CHECK(rc::check([](const std::string& bytes) {
    const auto shown = escape_line(bytes);
    RC_ASSERT(is_valid_utf8(shown));
    RC_ASSERT(std::ranges::none_of(shown, [](unsigned char c) { return c < 0x20 || c == 0x7F; }));
  }));
}

CAF_TEST(a suggestion is near or absent) {
  const std::vector<std::string> known{"list", "read_text_file", "reconnect"};
  for (const auto& [typed, meant] :
       std::map<std::string, std::string>{{"lsit", "list"},
                                          {"Read-Text-File", "read_text_file"},
                                          {"recon", "reconnect"},
                                          {"zzz", ""}})
    CAF_CHECK_EQUAL(nearest(typed, known), meant);
}

CAF_TEST(a view stays within text that is not JSON) {
  using troupe::protocol::json_view;
  const json_view cut_off{std::string_view{R"({"method":"ab\")"}};
  CAF_CHECK(!cut_off["method"].is("a"));
  CAF_CHECK_EQUAL(cut_off["method"].string().value_or(""), "ab\\");
  for (const std::string_view broken : {"{", "{\"", R"({"id")", R"({"id":)", "{]", R"({"\u)"})
    CAF_CHECK(json_view{broken}["id"].empty());
}
