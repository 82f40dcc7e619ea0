#include <set>

#include "config/file/read.hpp"
#include "config/hosts/troupe/format.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;
using protocol::json_view;

namespace {

struct schema_fixture : config_fixture {
  static std::string text_of(const std::string& name) {
    return value_of(read_file(source_file(name))).bytes;
  }

  /// Everything that the reader objects to in a file with one field, where `@` stands in `frame`.
  std::string complaints(std::string frame, const std::string& key, std::string_view json) const {
    const auto loaded =
        load_text(frame.replace(frame.find('@'), 1, '"' + key + "\": " + std::string{json}));
    if (!loaded) return loaded.error().message;
    return joined(loaded->warnings) + (loaded->servers.empty() ? "" : loaded->servers[0].problem);
  }

  /// Compares one object of the schema with the reader's table for it.
  void compare(json_view object, const strings& keys, const std::string& frame) const {
    std::set<std::string> described;
    for (const auto& [name, property] : object["properties"].members()) {
      const auto key = name.string().value();
      described.insert(key);
      CAF_MESSAGE(key);
      const bool reserved = property["description"].string().value().starts_with("Reserved");
      CAF_CHECK_EQUAL(complaints(frame, key, "0").find("not supported") != std::string::npos,
                      reserved);
      if (reserved || key == "$schema" || key == "description") continue;
      CHECK_CONTAINS(manual, "`" + key + "`");
      compare_type(property, key, frame);
      if (const auto usual = property["default"]; !usual.empty()) {
        CAF_CHECK_EQUAL(complaints(frame, key, usual.text()), "");
        const auto with = value_of(load_file(at("given.json")));
        complaints(frame, key, "null");
        const auto without = value_of(load_file(at("given.json")));
        CAF_CHECK(with.settings == without.settings && with.servers == without.servers);
      }
    }
    CAF_CHECK_EQUAL(described, std::set<std::string>(keys.begin(), keys.end()));
  }

  void compare_type(json_view property, const std::string& key, const std::string& frame) const {
    for (const auto& choice : property["enum"].elements())
      CAF_CHECK_EQUAL(complaints(frame, key, choice.value.text()).find("must be"),
                      std::string::npos);
    const string_map samples{{"boolean", "true"},
                             {"integer", "5"},
                             {"array", "[]"},
                             {"object", "{}"},
                             {"string", R"("http://a")"}};
    for (const auto& [type, json] : samples) {
      const bool accepted =
          complaints(frame, key, json).find(key + " must be") == std::string::npos;
      // A list that the schema gives as an alternative may not be empty.
      const bool described =
          property["type"].is(type) || (!property["oneOf"].empty() && type == "string");
      CAF_CHECK_EQUAL(accepted, described && property["enum"].empty());
    }
  }

  document schema = value_of(document::parse(text_of("docs/mcp.schema.json"), "schema"));
  std::string manual = text_of("docs/configuration.md");
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(documents, schema_fixture)

CAF_TEST(the schema and the manual have the fields and types and defaults of the reader) {
  const auto root = schema.root();
  compare(root, keys_of(settings_fields()), "{@}");
  compare(root["properties"]["reconnect"], keys_of(reconnect_fields()), R"({"reconnect": {@}})");
  compare(root["properties"]["gateway"], keys_of(gateway_fields()), R"({"gateway": {@}})");
  compare(root["properties"]["cluster"], keys_of(cluster_fields()), R"({"cluster": {@}})");
  compare(root["properties"]["checkpoints"], keys_of(checkpoint_fields()),
          R"({"checkpoints": {@}})");
  compare(root["properties"]["limits"], keys_of(limits_fields()), R"({"limits": {@}})");
  compare(root["properties"]["engines"]["additionalProperties"], keys_of(engine_fields()),
          R"({"engines": {"claude": {@}}})");
  compare(root["properties"]["accounts"]["additionalProperties"], keys_of(account_fields()),
          R"({"accounts": {"work": {@}}})");
  compare(root["definitions"]["server"], keys_of(troupe_entry_fields()),
          R"({"mcpServers": {"s": {"command": "a", @}}})");
  const auto names_in = [](json_view object) {
    strings names;
    for (const auto& member : object["properties"].members())
      names.push_back(member.key.string().value());
    return names;
  };
  const auto oidc = root["properties"]["gateway"]["properties"]["oidc"];
  CAF_CHECK_EQUAL(names_in(oidc), keys_of(oidc_fields()));
  CAF_CHECK_EQUAL(names_in(oidc["properties"]["groups"]["additionalProperties"]),
                  keys_of(oidc_group_fields()));
  const auto oauth_keys = keys_of(oauth_fields());
  std::set<std::string> described;
  for (const auto& member :
       root["definitions"]["server"]["properties"]["oauth"]["properties"].members())
    described.insert(member.key.string().value());
  CAF_CHECK_EQUAL(described, std::set<std::string>(oauth_keys.begin(), oauth_keys.end()));
  for (const auto& key : oauth_keys) CHECK_CONTAINS(manual, "`" + key + "`");
}

CAF_TEST(the example in the manual loads without complaint) {
  const auto start = manual.find('\n', manual.find("```jsonc"));
  const auto loaded = value_of(load_text(manual.substr(start, manual.find("```", start) - start)));
  CAF_CHECK_EQUAL(joined(loaded.warnings), "");
  CAF_CHECK(!loaded.servers.empty());
  for (const auto& entry : loaded.servers) CAF_CHECK_EQUAL(entry.problem, "");
}

CAF_TEST_FIXTURE_SCOPE_END()
