#include "config/edit.hpp"

#include <rapidcheck.h>

#include <thread>

#include "config/file/encoding.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;
namespace fs = std::filesystem;

namespace {

const server_config added{.name = "new", .command = "run"};

struct edit_fixture : config_fixture {
  std::string after(std::string_view text, const std::function<result<void>()>& edit) const {
    dir.write("mcp.json", text);
    value_of(edit());
    return dir.read("mcp.json");
  }

  std::string after_adding(std::string_view text) const {
    return after(text, [&] { return add_entry(path, added); });
  }
  std::string after_removing(std::string_view text) const {
    return after(text, [&] { return remove_entry(path, "s"); });
  }
  std::string after_switching(std::string_view text, bool on) const {
    return after(text, [&] { return set_enabled(path, "s", on); });
  }

  std::string path = at("mcp.json");
};

/// A valid file in a random style, with every comment outside the entries.
struct random_file {
  random_file() {
    text = gap() + "{" + gap() + "\"mcpServers\"" + gap() + ":" + gap() + "{" + gap();
    const int count = *rc::gen::inRange(0, 4);
    for (int index = 0; index < count; ++index) {
      text += "\"s" + std::to_string(index) + "\": {" + space() + R"("command": "//,}")" +
              *rc::gen::element<std::string>("", ",", R"(, "disabled": true)",
                                             R"(, "enabled": false,)") +
              space() + "}" + gap();
      if (index + 1 < count || *rc::gen::arbitrary<bool>()) text += "," + gap();
    }
    text += "}" + gap() + "}" + gap();
  }

  std::string space() const {
    return *rc::gen::element<std::string>("", " ", line_end, line_end + "\t",
                                          " " + line_end + "    ");
  }

  std::string gap() {
    if (*rc::gen::inRange(0, 3) > 0) return space();
    comments.push_back("é, \"}" + std::to_string(comments.size()) + ";");
    return space() +
           (*rc::gen::arbitrary<bool>() ? "//" + comments.back() + line_end
                                        : "/*" + comments.back() + "*/") +
           space();
  }

  std::string line_end = *rc::gen::element<std::string>("\n", "\r\n");
  strings comments;
  std::string text;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(editing, edit_fixture)

CAF_TEST(a missing file is created for its owner alone) {
  path = at("a/b/mcp.json");
  failure_of(remove_entry(path, "s"), errc::unknown_server);
  CAF_CHECK(!fs::exists(at("a")));
  value_of(add_entry(path, added));
  CAF_CHECK_EQUAL(
      dir.read(path),
      "{\n  \"mcpServers\": {\n    \"new\": {\n      \"command\": \"run\"\n    }\n  }\n}\n");
  CAF_CHECK(fs::status(path).permissions() == fs::perms{0600});
}

CAF_TEST(an added entry takes on the style of the file) {
  CAF_CHECK_EQUAL(after_adding("{\r\n\t\"mcpServers\": {\r\n\t\t\"s\": {} // mine\r\n\t}\r\n}"),
                  "{\r\n\t\"mcpServers\": {\r\n\t\t\"s\": {}, // mine\r\n\t\t\"new\": "
                  "{\r\n\t\t\t\"command\": \"run\"\r\n\t\t}\r\n\t}\r\n}");
  CAF_CHECK_EQUAL(after_adding(R"({"s": {"command": "a"},})"),
                  R"({"s": {"command": "a"}, "new": {"command": "run"},})");
  CAF_CHECK_EQUAL(after_adding(R"({"filters": []})"),
                  R"({"filters": [], "mcpServers": {"new": {"command": "run"}}})");
  CAF_CHECK_EQUAL(after_adding("{\n \"mcpServers\": null\n}"),
                  "{\n \"mcpServers\": {\n  \"new\": {\n   \"command\": \"run\"\n  }\n }\n}");
  CAF_CHECK(after_adding("// mine").starts_with("// mine\n{\n"));
}

CAF_TEST(every field survives being written) {
  const auto entries = value_of(load_file(source_file("tests/data/configs/troupe.jsonc"))).servers;
  for (auto entry : entries) {
    value_of(add_entry(path, entry));
    entry.source = path;
    CAF_CHECK(value_of(load_file(path)).servers.back() == entry);
  }
  CHECK_CONTAINS(failure_of(add_entry(at(".mcp.json"), entries.at(0)), errc::usage), "cannot hold");
}

CAF_TEST(removing takes the lines of the entry and every repeat of it) {
  CAF_CHECK_EQUAL(after_removing("{\"mcpServers\": {\n  \"a\": 1, // a\n  \"s\": {\n  }\n}}"),
                  "{\"mcpServers\": {\n  \"a\": 1 // a\n}}");
  CAF_CHECK_EQUAL(after_removing(R"({"mcpServers": {"s": 1, "s": 2}})"), R"({"mcpServers": {}})");
}

CAF_TEST(switching uses the field that is there) {
  CAF_CHECK_EQUAL(after_switching(R"({"s": {"command": "a"}})", false),
                  R"({"s": {"command": "a", "enabled": false}})");
  CAF_CHECK_EQUAL(after_switching(R"({"s": {"command": "a"}})", true),
                  R"({"s": {"command": "a"}})");
  CAF_CHECK_EQUAL(after_switching(R"({"s": {"disabled": true, "command": "a"}})", true),
                  R"({"s": {"disabled": false, "command": "a"}})");
}

CAF_TEST(a refused edit leaves the file as it was) {
  const std::string text = R"({"mcpServers": {"new": {"enabled": false, "args": ["a"]}}})";
  dir.write(path, text);
  CHECK_CONTAINS(failure_of(add_entry(path, added), errc::usage), "already there");
  CHECK_CONTAINS(failure_of(add_entry(path, {.name = "s"}), errc::usage), "needs a");
  CHECK_CONTAINS(failure_of(set_enabled(path, "nex", true), errc::unknown_server),
                 "did you mean \"new\"");
  CHECK_CONTAINS(failure_of(set_enabled(path, "new", true)), "needs a");
  CAF_CHECK_EQUAL(dir.read(path), text);
  for (const auto* broken : {"{\"mcpServers\": {", "[]", R"({"mcpServers": []})", "\xFF\xFE{"}) {
    dir.write(path, broken);
    failure_of(add_entry(path, added));
    CAF_CHECK_EQUAL(dir.read(path), broken);
  }
}

CAF_TEST(links are followed and the mode is kept and the file is replaced whole) {
  fs::create_symlink("real/target.json", path);
  value_of(add_entry(path, added));
  fs::permissions(path, fs::perms{0640});
  fs::create_hard_link(at("real/target.json"), at("old"));
  value_of(remove_entry(path, "new"));
  CAF_CHECK(fs::is_symlink(path));
  CAF_CHECK(fs::status(path).permissions() == fs::perms{0640});
  CAF_CHECK(value_of(load_file(path)).servers.empty());
  CHECK_CONTAINS(dir.read("old"), "new");
  CAF_CHECK_EQUAL(std::distance(fs::directory_iterator{at("real")}, {}), 1);
}

CAF_TEST(concurrent edits lose nothing) {
  std::vector<std::jthread> editors(8);
  for (std::size_t index = 0; index < editors.size(); ++index) {
    editors[index] = std::jthread{[this, index] {
      for (const auto* prefix : {"a", "b", "c"})
        add_entry(path, {.name = prefix + std::to_string(index), .command = "run"});
    }};
  }
  editors.clear();
  CAF_CHECK_EQUAL(value_of(load_file(path)).servers.size(), 24U);
}

CAF_TEST(any edits change the named entry and nothing else) {
  CAF_CHECK(rc::check([&] {
    const random_file original;
    const auto form = *rc::gen::element(encoding::utf8, encoding::marked_utf8, encoding::utf16_le,
                                        encoding::utf16_be);
    dir.write(path, encode(original.text, form));
    auto model = load_file(path).value().servers;
    for (int step = 0; step < 6; ++step) {
      const auto name = "s" + std::to_string(*rc::gen::inRange(0, 5));
      const auto found = std::ranges::find(model, name, &server_config::name);
      if (found == model.end()) {
        model.push_back({.name = name,
                         .command = "run",
                         .args = {"\"é\\\n"},
                         .env = {{"A", "/*"}},
                         .syntax = value_syntax::troupe,
                         .source = path});
        add_entry(path, model.back()).value();
      } else if (*rc::gen::arbitrary<bool>()) {
        found->enabled = !found->enabled;
        set_enabled(path, name, found->enabled).value();
      } else {
        model.erase(found);
        remove_entry(path, name).value();
      }
      RC_ASSERT(load_file(path).value().servers == model);
    }

    const auto [text, saved_as] = decode(dir.read(path), path).value();
    RC_ASSERT(saved_as == form);
    std::size_t kept = 0;
    for (const auto& comment : original.comments)
      kept += text.find(comment) != std::string::npos ? 1 : 0;
    RC_ASSERT(kept == original.comments.size());
    const bool crlf = original.text.find('\r') != std::string::npos;
    const auto line_feeds = std::ranges::count(text, '\n');
    const auto returns = std::ranges::count(text, '\r');
    RC_ASSERT(returns == (crlf ? line_feeds : 0));
  }));
}

CAF_TEST_FIXTURE_SCOPE_END()
