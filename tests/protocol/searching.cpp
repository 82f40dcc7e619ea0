#include <algorithm>
#include <fstream>
#include <future>
#include <map>

#include <rapidcheck.h>

#include "protocol/gateway/client_view.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/tools/search.hpp"
#include "tests/support/test.hpp"

using namespace troupe::protocol;

namespace {

using found_names = std::vector<std::string>;

std::vector<std::string> search_data(const std::string& file) {
  std::ifstream input{TROUPE_SEARCH_DATA "/" + file};
  std::vector<std::string> lines;
  for (std::string line; std::getline(input, line);) lines.push_back(line);
  return lines;
}

/// Each definition names its `server`.
catalog catalog_of(const std::vector<std::string>& definitions) {
  std::map<std::string, std::vector<troupe::json_text>> lists;
  for (const auto& each : definitions) {
    const auto text = unchecked_json(each);
    lists[json_view{text}["server"].string().value()].push_back(text);
  }
  std::vector<catalog_source> sources;
  for (const auto& [server, list] : lists) {
    server_tool_set set{nullptr, 0};
    set.on_listed(list, "", {}, false);
    sources.push_back({server, sources.size() + 1, true, set.offer()});
  }
  return merge(std::move(sources));
}

const catalog& real_tools() {
  static const auto tools = catalog_of(search_data("tools.jsonl"));
  return tools;
}

std::string made_up_tool(const std::string& name, const std::string& description) {
  return object_writer{}
      .string("server", "s")
      .string("name", name)
      .string("description", description)
      .raw("inputSchema", R"({"type":"object"})")
      .str();
}

found_names names_found(const catalog& tools, std::string_view query,
                        std::optional<std::size_t> limit = {}, const scope_view& view = {}) {
  found_names names;
  for (const auto& each : view.search(tools, query, limit)) names.push_back(each.own_name);
  return names;
}

/// How many of a file's queries have a right tool among the first three.
int queries_answered(const std::string& file) {
  int answered = 0;
  for (const auto& line : search_data(file)) {
    const json_view labelled{std::string_view{line}};
    const auto is_right = [&](const troupe::tool& each) {
      return labelled["right"].text().find(json_string(each.server + "__" + each.own_name)) !=
             std::string_view::npos;
    };
    if (std::ranges::any_of(
            scope_view{}.search(real_tools(), labelled["query"].string().value(), 3), is_right))
      ++answered;
    else
      CAF_MESSAGE("missed: " << line);
  }
  CAF_MESSAGE(file << ": " << answered);
  return answered;
}

/// What a gateway's client gets from `search_tools`.
std::string gateway_answer(const catalog& tools, std::string_view query,
                           const allow_list& allow = {}) {
  const auto result =
      client_view{std::make_shared<catalog>(tools), std::make_shared<scope_view>(), allow}
          .tool_search(query);
  return std::string{json_view{std::string_view{result}}["structuredContent"].text()};
}

found_names names_in(std::string_view answer, std::string_view member) {
  found_names names;
  for (const auto& each : json_view{answer}[member].elements())
    names.push_back(each.value["name"].string().value());
  return names;
}

}  // namespace

CAF_TEST(the right tool is among the first three for nine queries in ten) {
  CAF_CHECK_EQUAL(real_tools().entries.size(), 186U);
  CAF_CHECK_EQUAL(search_data("queries.jsonl").size(), 40U);
  CAF_CHECK_GREATER_OR_EQUAL(queries_answered("queries.jsonl"), 36);
  CAF_CHECK_EQUAL(names_found(real_tools(), "create entity", 1), found_names{"create_entities"});
  CAF_CHECK_EQUAL(names_found(real_tools(), "add two numbers", 1), found_names{"get-sum"});
}

CAF_TEST(among few tools a word still counts for more than its rarer synonym) {
  auto few = search_data("tools.jsonl");
  std::erase_if(few, [](const auto& line) { return !line.starts_with(R"({"server":"memory")"); });
  CAF_CHECK_EQUAL(names_found(catalog_of(few), "create entity", 1), found_names{"create_entities"});
}

CAF_TEST(the queries that were held out from tuning fare no worse) {
  CAF_CHECK_GREATER_OR_EQUAL(queries_answered("held-out.jsonl"), 17);
}

CAF_TEST(every tool that has all the words is found and those with them in the name are first) {
  const auto all = scope_view{}.search(real_tools(), "", {});
  CAF_CHECK(rc::check([&] {
    const auto sample = *rc::gen::elementOf(all);
    const auto text = lower_case(sample.name + ' ' + sample.description);
    const auto part = [&] {
      const auto cut = text.substr(*rc::gen::inRange<std::size_t>(0, text.size()), 4);
      return cut.substr(0, cut.find_first_of(" \t\r\n"));
    };
    const std::array words{part(), part()};
    const auto group_of = [&](const troupe::tool& each) {
      const auto has_words = [&](const std::string& within) {
        return std::ranges::all_of(words, [&](const auto& word) {
          return lower_case(within).find(word) != std::string::npos;
        });
      };
      const auto names = each.name + ' ' + each.own_name;
      return has_words(names) ? 0 : has_words(names + ' ' + each.description) ? 1 : 2;
    };
    const auto found = scope_view{}.search(real_tools(), words[0] + ' ' + words[1], {});
    const auto has_all = [&](const troupe::tool& each) { return group_of(each) < 2; };
    const auto wanted = std::ranges::count_if(all, has_all);
    RC_ASSERT(std::ranges::count_if(found, has_all) == wanted);
    RC_ASSERT(std::ranges::is_sorted(found, {}, group_of));
    RC_ASSERT(wanted == 0 || std::ssize(found) == wanted);
  }));
}

CAF_TEST(a limit cuts or lengthens the answer) {
  const auto usual = names_found(real_tools(), "deleting files");
  CAF_REQUIRE_EQUAL(usual.size(), 10U);
  CAF_CHECK_EQUAL(names_found(real_tools(), "deleting files", 2),
                  (found_names{usual[0], usual[1]}));
  CAF_CHECK_EQUAL(names_found(real_tools(), "deleting files", 15).size(), 15U);
  CAF_CHECK(names_found(real_tools(), "deleting files", 0).empty());
  CAF_CHECK(names_found(real_tools(), "xylophone").empty());
}

CAF_TEST(tools that a scope may not call take no place in its answer) {
  const scope_view limited{.filters = {{.allow = found_names{"mcp__slack__*"}}}};
  const auto found = names_found(real_tools(), "create a pull request message", 3, limited);
  CAF_CHECK_EQUAL(found.size(), 3U);
  for (const auto& name : found) CAF_CHECK(name.starts_with("slack_"));
  const auto answer =
      gateway_answer(real_tools(), "create entity", found_names{"files__create_directory"});
  CAF_CHECK_EQUAL(names_in(answer, "tools"), found_names{"files__create_directory"});
  CHECK_JSON(answer, "'total':1}");
}

CAF_TEST(names are split and other languages and query syntax are plain text) {
  const auto tools =
      catalog_of({made_up_tool("listHTTPServers", ""), made_up_tool("sync", "For GitHub."),
                  made_up_tool("zh", "读取指定文件的内容"), made_up_tool("ru", "Удалить файл"),
                  made_up_tool("fr", "Crée un élément"), made_up_tool("near", "C++ only")});
  for (const auto& [query, name] :
       std::map<std::string, std::string>{{"listing every server", "listHTTPServers"},
                                          {"httpServer please", "listHTTPServers"},
                                          {"use GitHub", "sync"},
                                          {"读取文件", "zh"},
                                          {"УДАЛИТЬ всё", "ru"},
                                          {"element", "fr"},
                                          {"NEAR(x y)", "near"},
                                          {"\"sync", "sync"},
                                          {"x: NOT sync*", "sync"},
                                          {"++", "near"},
                                          {std::string{"x\0\xff sync", 8}, "sync"},
                                          {"sync " + std::string(1'000'000, 'x'), "sync"}})
    CAF_CHECK_EQUAL(names_found(tools, query), found_names{name});
  for (const auto* query : {"\"", "*", "^", "—", "'; --", "AND"})
    CAF_CHECK(names_found(tools, query).empty());
}

CAF_TEST(the index is built by the first search for words and threads share it) {
  const auto tools = catalog_of(search_data("tools.jsonl"));
  CAF_CHECK_EQUAL(names_found(tools, " ").size(), 186U);
  CAF_CHECK(tools.for_search->built == nullptr);
  std::array<std::future<found_names>, 4> searches;
  for (auto& each : searches)
    each = std::async(std::launch::async, [&] { return names_found(tools, "create entity"); });
  for (auto& each : searches)
    CAF_CHECK_EQUAL(each.get(), names_found(real_tools(), "create entity"));
  const auto first = tools.for_search->built;
  names_found(tools, "other words");
  CAF_CHECK(first != nullptr && first == tools.for_search->built);
}

CAF_TEST(the answer of search_tools is bounded and says what it leaves out) {
  const auto answer = gateway_answer(real_tools(), "memory");
  CAF_CHECK_EQUAL(names_in(answer, "tools").size(), 5U);
  CAF_CHECK(!names_in(answer, "more").empty());

  std::vector<std::string> large;
  large.reserve(30);
  for (int index = 10; index < 40; ++index)
    large.push_back(made_up_tool(std::string(54, 'x') + std::to_string(index),
                                 "\"\x01\"€" + std::string(index == 39 ? 50'000 : 3'900, '"')));
  const auto tools = catalog_of(large);
  const auto many = gateway_answer(tools, "xxx");
  CAF_CHECK_LESS(many.size(), 16U * 1024);
  CAF_CHECK_EQUAL(names_in(many, "tools").size(), 1U);
  CAF_CHECK_EQUAL(names_in(many, "more").size(), 19U);
  CHECK_CONTAINS(many, "the best 20 of 30 matches");

  const auto too_large = names_in(gateway_answer(tools, "x39"), "more");
  CAF_REQUIRE_EQUAL(too_large.size(), 1U);
  CAF_CHECK_EQUAL(names_in(gateway_answer(tools, too_large[0]), "tools"), too_large);
}
