// A schema's patterns mean what ECMA-262 says, and no value makes one run without end.

#include <stdexcept>

#include "protocol/json/writer.hpp"
#include "protocol/serving/schema/pattern.hpp"
#include "protocol/serving/schema/schema.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/test.hpp"

using namespace troupe;

namespace {

std::string search_outcome(const std::string& pattern, const std::string& text) {
  try {
    const auto found = protocol::schema_pattern{pattern}.is_found_in(text);
    return !found ? "undecided" : *found ? "found" : "absent";
  } catch (const std::invalid_argument& wrong) {
    return wrong.what();
  }
}

}  // namespace

CAF_TEST(a pattern has the meaning that JavaScript gives it) {
  struct row {
    std::string pattern, matching, other;
  };
  for (const auto& [pattern, matching, other] : std::vector<row>{
           {"^abc$", "abc", "abc\n"},
           {"^b", "b", "a\nb"},
           {"^$", "", "a"},
           {"^.$", "\U0001F600", "\r"},
           {"^.$", "\v", "\u2028"},
           {R"(^\d$)", "7", "\u0667"},
           {R"(^\w$)", "_", "\u00e9"},
           {R"(a\b)", "a\u00e9", "ab"},
           {R"(^\s+$)", " \t\n\v\f\r\u00a0\u1680\u2003\u2029\u202f\u3000\ufeff", "\u0085"},
           {R"(^\S+$)", "a\u0085\u200b\U0001F600", "\ufeff"},
           {R"(^[^\S\n]$)", "\u00a0", "\n"},
           {R"(^[\s-]$)", "-", "\x0e"},
           {R"(^\v$)", "\v", "\n"},
           {R"(^\cJ\x41\u0042\u{43}$)", "\nABC", "ABC"},
           {R"(^\ud83d\ude00{2}$)", "\U0001F600\U0001F600", "\U0001F600"},
           {R"(^[^\ud800-\udfff]$)", "a", "ab"},
           {"^[^]$", "\n", ""},
           {"a[]|b", "b", "a]"},
           {"^[[:alpha:]]$", ":]", "b"},
           {"^[.][:=:]$", ".=", "a="},
           {R"(^\p{L}+[\p{Nd}]\P{L}$)", "\u00e9a\u0667!", "1a1!"},
           {R"(^(a)?\1b$)", "b", "ab"},
           {R"(^(?<twice>.)\k<twice>$)", "aa", "ab"},
           {R"(^((?!\bx).)*$)", "ax", "a x"},
           {"a(?=(b)|^c)", "ab", "ac"},
           {"(?<!a)b", "cb", "ab"},
           {R"(^\++\-\/$)", "++-/", "-/"},
       }) {
    CAF_CHECK_EQUAL(pattern + ' ' + search_outcome(pattern, matching), pattern + " found");
    CAF_CHECK_EQUAL(pattern + ' ' + search_outcome(pattern, other), pattern + " absent");
  }
}

CAF_TEST(syntax that only PCRE has is refused) {
  for (const std::string pattern : {R"(\Aa)", R"(a\z)", R"(\Qa)", R"([\h])", "(?i)a", "(?>a)",
                                    "(a(?R))", "(*ACCEPT)", "a++", "a{2}+", "a{,2}"})
    CHECK_CONTAINS(search_outcome(pattern, "a"), "is not ECMA-262 syntax");
  for (const std::string pattern : {"a)(b", "[a", "a\\", R"(\p{Nonsense})", R"([a-\s])"})
    CHECK_CONTAINS(search_outcome(pattern, "a"), "pattern " + pattern + ": ");
}

CAF_TEST(a pattern that backtracks too much is still decided) {
  CAF_CHECK_EQUAL(search_outcome("^(a|aa)+$", std::string(100, 'a') + '!'), "absent");
  CAF_CHECK_EQUAL(search_outcome("^(?:[a-z]{4})*$", std::string(1'000'000, 'a')), "found");
}

CAF_TEST(a value whose search passes the limit never fits) {
  const auto pattern = protocol::json_string(R"(^(a|aa)+\1$)");
  const auto text = protocol::json_string(std::string(100, 'a') + '!');
  for (const auto& [schema, value] : std::vector<std::pair<std::string, std::string>>{
           {"{'pattern':" + pattern + '}', text},
           {"{'not':{'pattern':" + pattern + "}}", text},
           {"{'patternProperties':{" + pattern + ":false}}", '{' + text + ":1}"}})
    CHECK_CONTAINS(
        protocol::schema{protocol::json_view{test::q(schema)}}.faults(protocol::json_view{value}),
        "too costly to match against the pattern ^(a|aa)+");
}
