#include <set>

#include <rapidcheck.h>

#include "protocol/tools/names.hpp"
#include "tests/support/test.hpp"

using namespace troupe::protocol;

namespace {

using name_list = std::vector<std::string>;

}  // namespace

CAF_TEST(names are plain where they can be and otherwise get a stable hash) {
  CAF_CHECK_EQUAL(catalog_names({{"files", "read-file"}, {"my.server", "a b"}}),
                  (name_list{"mcp__files__read-file", "mcp__my_server__a_b"}));
  const std::string longest(56, 'x');
  CAF_CHECK_EQUAL(catalog_names({{"s", longest}}), name_list{"mcp__s__" + longest});
  CAF_CHECK_EQUAL(catalog_names({{"s", longest + 'x'}}),
                  name_list{"mcp__s__" + longest.substr(9) + "_065b956f"});
}

CAF_TEST(an unaltered name or else the smallest keeps the plain form) {
  CAF_CHECK_EQUAL(catalog_names({{"s", "a.b"}, {"s", "a_b"}}),
                  (name_list{"mcp__s__a_b_407e8e5c", "mcp__s__a_b"}));
  CAF_CHECK_EQUAL(catalog_names({{"s", "a.b"}, {"s", "a b"}}),
                  (name_list{"mcp__s__a_b_407e8e5c", "mcp__s__a_b"}));
  const auto squatted = catalog_names({{"s", "a.b"}, {"s", "a_b"}, {"s", "a_b_407e8e5c"}});
  CAF_CHECK_EQUAL(squatted[2], "mcp__s__a_b_407e8e5c");
  CAF_CHECK_NOT_EQUAL(squatted[0], squatted[2]);
}

CAF_TEST(names are valid and unique in any order) {
  CAF_CHECK(rc::check([] {
    const auto word = rc::gen::map(
        rc::gen::container<name_list>(
            2, rc::gen::element<std::string>("a", "_", "__", ".", "é", "", std::string(40, 'x'))),
        [](const name_list& parts) { return parts[0] + parts[1]; });
    const auto drawn = *rc::gen::container<std::vector<std::pair<std::string, std::string>>>(
        rc::gen::pair(word, word));
    const std::set distinct(drawn.begin(), drawn.end());
    std::vector<tool_origin> tools;
    tools.reserve(distinct.size());
    for (const auto& [server, tool] : distinct) tools.push_back({server, tool});
    auto names = catalog_names(tools);
    RC_ASSERT(std::set(names.begin(), names.end()).size() == tools.size());
    for (std::size_t index = 0; const auto& name : names) {
      RC_ASSERT(name.size() <= 64U && name_affinity(name, tools[index++].server) > 0U);
      RC_ASSERT(name.find_first_not_of("0123456789abcdefmpx_") == std::string::npos);
    }
    std::ranges::reverse(tools);
    std::ranges::reverse(names);
    RC_ASSERT(catalog_names(tools) == names);
  }));
}

CAF_TEST(patterns match whole names) {
  for (const auto* pattern : {"*", "mcp__*__read", "*r?ad", "mcp__fs__read*", "**a*"})
    CAF_CHECK(matches_pattern(pattern, "mcp__fs__read"));
  for (const auto* pattern : {"", "read", "mcp__*__rea", "mcp__fs__read?"})
    CAF_CHECK(!matches_pattern(pattern, "mcp__fs__read"));
}
