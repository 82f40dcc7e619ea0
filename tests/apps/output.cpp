#include <filesystem>
#include <fstream>
#include <iterator>

#include "apps/troupe/output/content.hpp"
#include "apps/troupe/output/failure.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/output/tools.hpp"
#include "apps/troupe/terminal/console.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::cli;

namespace {

rendered_result rendered(const std::string& answer, private_temp_folder& files,
                         bool terminal = false) {
  return render_result(*json_text::parse(answer), terminal, files);
}

std::string text_of(const std::string& answer, bool terminal = false) {
  private_temp_folder files;
  return rendered(answer, files, terminal).text;
}

std::string content_of(const std::string& path) {
  std::ifstream file{path};
  return {std::istreambuf_iterator<char>{file}, {}};
}

}  // namespace

CAF_TEST(result_text_is_escaped_only_for_a_terminal) {
  const std::string answer = R"({"content":[{"type":"text","text":"a\u001b[2J\rb\r\nc"},
    {"type":"resource","resource":{"uri":"x:y","text":"d\n"}}]})";
  CAF_CHECK_EQUAL(text_of(answer), "a\x1b[2J\rb\r\nc\nd\n");
  const auto shown = text_of(answer, true);
  CAF_CHECK_EQUAL(shown.find_first_of("\x1b\r"), std::string::npos);
  CHECK_CONTAINS(shown, "b\nc\nd\n");
}

CAF_TEST(structured_content_is_shown_when_there_is_no_text) {
  CAF_CHECK_EQUAL(text_of(R"({"content":[],"structuredContent":{"b":1.0}})"), "{\"b\":1.0}\n");
  CAF_CHECK_EQUAL(text_of(R"({"content":[{"type":"text","text":"t"}],"structuredContent":1})"),
                  "t\n");
}

CAF_TEST(links_and_unknown_blocks_are_not_lost) {
  CAF_CHECK_EQUAL(text_of(R"({"content":[{"type":"resource_link","uri":"a:b"},{"type":"new"}]})"),
                  "[link: a:b]\n{\"type\":\"new\"}\n");
}

CAF_TEST(binary_blocks_are_saved_under_unique_names_in_a_private_folder) {
  namespace fs = std::filesystem;
  private_temp_folder files;
  const auto out = rendered(R"({"content":[{"type":"image","mimeType":"image/png","data":"AAH/"},
    {"type":"image","mimeType":"image/png","data":"YQ=="},
    {"type":"audio","mimeType":"../../x","data":"YWI"},
    {"type":"resource","resource":{"uri":"file:///x","blob":"YW\nJj"}}]})",
                            files);
  const auto folder = *files.path();
  CAF_CHECK(out.problems.empty());
  CHECK_CONTAINS(out.text, "[image saved to " + folder + "/image-1.png]\n");
  CAF_CHECK_EQUAL(content_of(folder + "/image-1.png"), std::string("\0\1\xff", 3));
  CAF_CHECK_EQUAL(content_of(folder + "/image-2.png"), "a");
  CAF_CHECK_EQUAL(content_of(folder + "/audio-3.bin"), "ab");
  CAF_CHECK_EQUAL(content_of(folder + "/resource-4.bin"), "abc");
  CAF_CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
}

CAF_TEST(a_block_that_cannot_be_saved_is_printed_instead) {
  private_temp_folder files;
  const auto out = rendered(R"({"content":[{"type":"image","data":"no*t"}]})", files);
  CHECK_CONTAINS(out.text, "no*t");
  CAF_REQUIRE_EQUAL(out.problems.size(), 1U);
  CHECK_CONTAINS(out.problems[0], "not base64");
}

CAF_TEST(json_output_has_no_raw_controls_and_keeps_other_text) {
  CAF_CHECK_EQUAL(escape_json("\"\x7f\xc2\x9b\xe2\x80\xae\xe2\x80\xac\""),
                  R"("\u007f\u009b\u202e\u202c")");
  CAF_CHECK_EQUAL(escape_json("\"é £ — 😀\""), "\"é £ — 😀\"");
}

CAF_TEST(each_error_code_has_its_exit_status) {
  const std::vector<std::pair<int, std::vector<errc>>> table{
      {1, {errc::server_error, errc::limit, errc::cancelled}},
      {2,
       {errc::usage, errc::config, errc::unknown_server, errc::unknown_tool, errc::server_removed,
        errc::server_disabled}},
      {3, {errc::untrusted, errc::needs_auth, errc::denied}},
      {4, {errc::unreachable, errc::suspended, errc::timeout, errc::connection_lost}}};
  for (const auto& [status, codes] : table)
    for (const auto code : codes) CAF_CHECK_EQUAL(exit_status(code), status);
}

CAF_TEST(a_failure_says_whether_the_call_may_have_run) {
  error failure{.code = errc::timeout, .message = "late\nvery"};
  CAF_CHECK_EQUAL(failure_text(failure, {}), "error: late\n       very\n");
  failure.delivery = delivery::may_have_run;
  CHECK_CONTAINS(failure_text(failure, {}), "may have run");
  CAF_CHECK_EQUAL(
      failure_json(failure),
      R"({"error":{"code":"timeout","message":"late\nvery","delivery":"may_have_run"}})");
}

CAF_TEST(absent_values_are_left_out_of_a_server) {
  CAF_CHECK_EQUAL(
      servers_json({{.name = "a"}}),
      R"({"servers":[{"name":"a","transport":"stdio","status":"idle","toolCount":0}]})");
}

CAF_TEST(listings_escape_what_servers_wrote) {
  const std::string hostile = "x\x1b[2J";
  const server_info server{.name = hostile,
                           .status = server_status::failed,
                           .protocol_version = hostile,
                           .error = error{.message = hostile}};
  const tool offered{.server = hostile, .own_name = hostile, .description = hostile};
  for (const auto& text :
       {servers_text({server}, {}), status_line(server, {}), tools_text({offered}, {}, false)}) {
    CAF_CHECK_EQUAL(text.find('\x1b'), std::string::npos);
    CHECK_CONTAINS(text, "x\\x1b[2J");
  }
}

CAF_TEST(text_is_fitted_by_columns_and_whole_characters) {
  use_utf8_locale();
  CAF_CHECK_EQUAL(fit("日本語です", 10), "日本語です");
  CAF_CHECK_EQUAL(fit("日本語です", 8), "日本...");
  CAF_CHECK_EQUAL(indent("aa bb cc /a/long/path é\nd", "> ", 7),
                  "> aa bb\n> cc\n> /a/long/path\n> é\n> d\n");
  CAF_CHECK_EQUAL(pad("é", 3), "é  ");
}
