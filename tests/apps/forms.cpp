#include "apps/troupe/questions/form.hpp"
#include "tests/support/test.hpp"

namespace {

/// The JSON for `line` in a field of that schema, or `refused`.
std::string answer_for(const std::string& field, const std::string& line) {
  const troupe::cli::elicitation_form asked{
      *troupe::json_text::parse(R"({"properties":{"f":)" + field + "}}")};
  const auto value = asked.read(asked.fields().front(), line);
  return value ? *value : "refused";
}

}  // namespace

CAF_TEST(an_answer_takes_the_type_of_its_field_within_its_bounds) {
  const std::string text = R"({"type":"string","minLength":2,"maxLength":3})";
  CAF_CHECK_EQUAL(answer_for(text, "012"), R"("012")");
  CAF_CHECK_EQUAL(answer_for(text, "@é日"), R"("@é日")");
  CAF_CHECK_EQUAL(answer_for(text, "a"), "refused");
  CAF_CHECK_EQUAL(answer_for(text, "abcd"), "refused");
  CAF_CHECK_EQUAL(answer_for(text, ""), "");
  const std::string count = R"({"type":"integer","minimum":1,"maximum":9,"default":3})";
  CAF_CHECK_EQUAL(answer_for(count, " 9 "), "9");
  CAF_CHECK_EQUAL(answer_for(count, ""), "3");
  for (const auto* bad : {"0", "10", "1.5", "x"})
    CAF_CHECK_EQUAL(answer_for(count, bad), "refused");
  CAF_CHECK_EQUAL(answer_for(R"({"type":"boolean"})", "no"), "false");
  CAF_CHECK_EQUAL(answer_for(R"({"type":"boolean"})", "maybe"), "refused");
}

CAF_TEST(a_choice_is_its_value_before_it_is_a_number) {
  const std::string one = R"({"type":"string","enum":["2","x","y"]})";
  CAF_CHECK_EQUAL(answer_for(one, "2"), R"("2")");
  CAF_CHECK_EQUAL(answer_for(one, "3"), R"("y")");
  CAF_CHECK_EQUAL(answer_for(one, "4"), "refused");
  CAF_CHECK_EQUAL(answer_for(R"({"oneOf":[{"const":"r","title":"Red"}]})", "Red"), R"("r")");
  const std::string several = R"({"type":"array","maxItems":2,"items":{"enum":["a","b","c"]}})";
  CAF_CHECK_EQUAL(answer_for(several, "c, 1, a"), R"(["c","a"])");
  CAF_CHECK_EQUAL(answer_for(several, "a,b,c"), "refused");
}
