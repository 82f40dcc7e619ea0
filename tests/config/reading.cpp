#include <sys/stat.h>
#include <unistd.h>

#include "config/file/encoding.hpp"
#include "config/file/read.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;
using namespace std::string_literals;

CAF_TEST_FIXTURE_SCOPE(reading, config_fixture)

CAF_TEST(every encoding and line end gives the same servers) {
  const auto sample = value_of(read_file(source_file("tests/data/configs/troupe.jsonc"))).bytes;
  const auto expected = value_of(load_text(sample)).servers;
  CAF_REQUIRE_EQUAL(expected.size(), 2U);
  for (const auto* line_end : {"\n", "\r\n", "\r"}) {
    std::string text;
    for (const char c : sample) text += c == '\n' ? line_end : std::string(1, c);
    for (const auto form :
         {encoding::utf8, encoding::marked_utf8, encoding::utf16_le, encoding::utf16_be})
      CAF_CHECK(value_of(load_text(encode(text, form))).servers == expected);
  }
}

CAF_TEST(utf16 carries characters beyond the basic plane) {
  const auto bytes = "\xFF\xFE\x3D\xD8\x00\xDE"s;
  CAF_CHECK_EQUAL(value_of(decode(bytes, "f")).text, "\U0001F600");
  CAF_CHECK_EQUAL(encode("\U0001F600", encoding::utf16_le), bytes);
}

CAF_TEST(a file without servers is not an error) {
  for (const auto* text : {"", " \n", "// nothing", "{}", R"({"mcpServers": null})",
                           R"({"mcpServers": {/* none */},})"})
    CAF_CHECK(value_of(load_text(text)).servers.empty());
}

CAF_TEST(spaces pasted from a web page are white space outside strings only) {
  CAF_CHECK_EQUAL(load_entry("{\u00A0\"command\":\u200B\"a\u00A0b\"}").command, "a\u00A0b");
}

CAF_TEST(a syntax error gives line and column and cause) {
  const std::pair<std::string, std::string> cases[] = {
      {"{\n \"é\": 1 \"b\": 2}", ":2:9: expected a comma"},
      {"{\r\n\r\n\"a\": \"C:\\Users\"}", ":3:9: a backslash"},
      {"{\r\"a\": \"open\n}", ":2:6: this string has no closing quote"},
      {std::string(600, '\n') + "{'a': 1}", ":601:2: strings need plain double quotes"},
      {"{\u201Ca\u201D: 1}", "plain double quotes"},
      {"{a: 1}", ":1:2: expected a string in double quotes"},
      {"{\"a\": True}", ":1:7: expected a string in double quotes"},
      {"# note\n{}", "not #"},
      {"{/* open", ":1:2: this comment has no closing"},
      {"{\"a\": {", "ends before"},
      {"{\"a\": [,]}", "unexpected ','"},
      {"{\"a\": [1,,]}", "unexpected ','"},
      {"{}\n{}", ":2:1: a second JSON document"},
      {"{}}", "one } too many"},
      {"\"mcpServers\": {}", "one object"},
      {"{\0}\0"s, "NUL"},
      {"\xFF\xFE{", "not valid UTF-16"},
      {"\xFF\xFE\0\0"s, "UTF-32"},
      {"{\"a\":" + std::string(100'000, '['), "limit of 256 levels"},
  };
  for (const auto& [text, expected] : cases) {
    const auto message = failure_of(load_text(text));
    CHECK_CONTAINS(message, at("given.json"));
    CHECK_CONTAINS(message, expected);
  }
}

CAF_TEST(a syntax error quotes no value) {
  for (const auto* text :
       {R"({"a": "hunter2" "hunter2"})", R"({"a": hunter2})", R"({"a": "hunter2\q"})"})
    CAF_CHECK_EQUAL(failure_of(load_text(text)).find("hunter2"), std::string::npos);
}

CAF_TEST(latin1 does no harm in a comment and costs the entry in a value) {
  CAF_CHECK_EQUAL(load_entry("{\"command\": \"a\" /* caf\xE9 */}").problem, "");
  CHECK_CONTAINS(load_entry("{\"command\": \"caf\xE9\"}").problem, "command is not valid UTF-8");
}

CAF_TEST(a file past the limit is refused by name) {
  const auto path = dir.write("big.json", "{}");
  std::filesystem::resize_file(path, max_file_bytes + 1);
  CHECK_CONTAINS(failure_of(load_file(path)), "limit of 64 MiB");
  CHECK_CONTAINS(failure_of(load_file("/dev/zero")), "limit of 64 MiB");
}

CAF_TEST(a named file must exist and be a file) {
  CHECK_CONTAINS(failure_of(load_file(at("none.json"))), "no such file");
  CHECK_CONTAINS(failure_of(load_file(project)), "is a folder");
}

CAF_TEST(a pipe in a project is refused instead of waited for) {
  CAF_REQUIRE_EQUAL(::mkfifo(at("project/.mcp.json").c_str(), 0600), 0);
  CHECK_CONTAINS(failure_of(discover()), "not a regular file");
}

CAF_TEST(a named pipe is read once and not offered for reloading) {
  int ends[2];
  CAF_REQUIRE_EQUAL(::pipe(ends), 0);
  const std::string text = R"({"s": {"command": "x"}})";
  CAF_REQUIRE(::write(ends[1], text.data(), text.size()) > 0);
  ::close(ends[1]);
  const auto loaded = value_of(load_file("/dev/fd/" + std::to_string(ends[0])));
  ::close(ends[0]);
  CAF_CHECK_EQUAL(loaded.servers.size(), 1U);
  CAF_CHECK(!loaded.origin);
  CAF_CHECK(loaded.files.empty());
}

CAF_TEST_FIXTURE_SCOPE_END()
