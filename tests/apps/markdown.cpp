#include "apps/troupe/chat/watching/markdown.hpp"

#include <regex>

#include "tests/support/test.hpp"

namespace {

/// Renders the text in pieces of that size, and writes each colour as `<CODE:text>`.
std::string rendered(std::string_view text, std::size_t piece) {
  const troupe::cli::style look{.terminal = true, .color = true, .unicode = true};
  troupe::cli::markdown_renderer renderer;
  std::string out;
  for (std::size_t at = 0; at < text.size(); at += piece)
    out += renderer.add(text.substr(at, piece), look);
  out += renderer.finish(look);
  out = std::regex_replace(out, std::regex{"\x1b\\[0m"}, ">");
  out = std::regex_replace(out, std::regex{"\x1b\\[([0-9]+)m"}, "<$1:");
  for (const std::regex seam{"(<([0-9]+):[^<>]*)><\\2:"}; std::regex_search(out, seam);)
    out = std::regex_replace(out, seam, "$1");
  return out;
}

}  // namespace

CAF_TEST(markdown is rendered the same however it is cut and unclosed marks stay) {
  for (const std::size_t piece : {1, 2, 5, 1000}) {
    CAF_CHECK_EQUAL(
        rendered("## Plan\n- **Fix** `a*b`\n  * *soon*\n```sh\n# rm **\n```\nDone", piece),
        "<1:Plan>\n<36:•> <1:Fix> <36:a*b>\n  <36:•> <3:soon>\n<2:```sh>\n"
        "<36:# rm **>\n<2:```>\nDone");
    for (const auto* plain :
         {"2*3*4 and a * b * c", "f(*args, **kwargs)", "src/*.c and *.h `x", "#1 -x\n\n"})
      CAF_CHECK_EQUAL(rendered(plain, piece), plain);
  }
}
