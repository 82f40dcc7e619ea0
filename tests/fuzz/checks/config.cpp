// Configuration files: encodings, JSON with comments, TOML, edits and each host's reader. Nothing
// is resolved, so no command runs and no file is read that an input names.

#include <nlohmann/json.hpp>

#include "config/editing/splice.hpp"
#include "config/file/encoding.hpp"
#include "config/hosts/import.hpp"
#include "config/hosts/troupe/format.hpp"
#include "config/secrets/redact.hpp"
#include "protocol/json/validate.hpp"
#include "tests/fuzz/support/tools.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {
namespace {

using configuration::document;
using protocol::json_view;

/// Where the object, key or value begins that an edit is about.
struct edit_place {
  const char* extended = nullptr;
  const char* removed = nullptr;
  const char* replaced = nullptr;
};

/// `value` without its layout, and as it should be after the edit.
std::string outline_of(json_view value, const edit_place& edit = {}) {
  if (value.empty()) return {};
  if (value.text().data() == edit.replaced) return "7";
  if (!value.is_object() && !value.is_array()) return std::string{value.text()};
  std::string out{value.text().front()};
  for (const auto& element : value.elements()) out += outline_of(element.value, edit) + ',';
  for (const auto& member : value.members())
    if (member.key.text().data() != edit.removed)
      out.append(member.key.text()) += ':' + outline_of(member.value, edit) + ',';
  if (value.text().data() == edit.extended) out += R"("added":{"a":1,},)";
  return out + value.text().back();
}

void collect_members(json_view object,
                     std::vector<std::pair<json_view, protocol::json_child>>& all) {
  for (const auto& member : object.members()) {
    all.emplace_back(object, member);
    collect_members(member.value, all);
  }
}

/// An edit changes what it is meant to and nothing else, whatever comments stand around it.
void check_edits(const document& file) {
  const auto holds = [&](const std::string& text, const edit_place& edit) {
    const auto edited = document::parse(text, "edited");
    return edited && outline_of(edited->root()) == outline_of(file.root(), edit);
  };
  const configuration::new_member added{"added", "", {{"a", "1"}}};
  if (file.root().empty()) {
    const auto edited = document::parse(with_member(file, {}, added), "edited");
    MUST(edited && outline_of(edited->root()) == R"({"added":{"a":1,},})");
    return;
  }
  std::vector<std::pair<json_view, protocol::json_child>> all;
  collect_members(file.root(), all);
  auto target = file.root();
  if (!all.empty()) {
    const auto& [object, member] = all[choice(file.text(), all.size())];
    MUST(holds(without_member(file, object, member.key), {.removed = member.key.text().data()}));
    MUST(holds(with_value(file, member.value, "7"), {.replaced = member.value.text().data()}));
    target = member.value.is_object() ? member.value : object;
  }
  // Two more levels could pass the limit.
  if (protocol::measure_json(file.root().text(), 200).verdict == protocol::json_verdict::valid)
    MUST(holds(with_member(file, target, added), {.extended = target.text().data()}));
}

/// Whatever nlohmann reads as an object with comments, Troupe reads alike.
void compare_comments_with_nlohmann(const std::string& text, const result<document>& file) {
  const auto is_odd = [&](char c) { return text.find(c) != std::string::npos; };
  if (is_odd('\0') || !is_odd('/') ||
      std::ranges::count_if(text, [](char c) { return c == '[' || c == '{'; }) > 256)
    return;
  const auto tree = json::parse(text, nullptr, false, true);
  if (tree.is_object()) MUST(file && json::parse(file->root().text()) == tree);
}

void check_places(const document& file, json_view value) {
  MUST(file.position(value) <= file.text().size());
  for (const auto& member : value.members()) check_places(file, member.value);
}

void check_entries(const std::vector<server_config>& servers,
                   const std::vector<std::string>& warnings) {
  for (const auto& warning : warnings) MUST(is_printable(warning));
  for (const auto& entry : servers) {
    MUST(is_printable(entry.problem));
    MUST(configuration::masked(entry).args.size() == entry.args.size());
  }
}

void read_as(const configuration::host_format& host, const document& file) {
  if (host.is_troupe()) {
    std::string problem;
    std::vector<std::string> warnings;
    settings rules;
    const auto servers =
        read_troupe_file(configuration::field{file, problem, warnings, file.root()}, rules);
    MUST(is_printable(problem));
    return check_entries(servers, warnings);
  }
  const string_map environment{{"HOME", "/home/user"}};
  const auto found = import_file(host, file, {"/project", environment});
  if (found)
    check_entries(found->servers, found->warnings);
  else
    MUST(is_printable(found.error().message));
}

}  // namespace

void check_config(std::string_view input) {
  const std::string bytes{input};
  check_words(input);
  const auto decoded = configuration::decode(bytes, "file");
  if (!decoded) return;
  MUST(configuration::encode(decoded->text, decoded->saved_as) == input);

  const auto as_json = document::parse(bytes, "file");
  compare_comments_with_nlohmann(decoded->text, as_json);
  if (as_json) {
    check_edits(*as_json);
    // A file's path can make it any host's, whatever its shape.
    const auto hosts = configuration::all_hosts();
    read_as(hosts[choice(input, hosts.size())], *as_json);
  }

  const auto known = configuration::recognise(bytes, "file");
  if (!known) return MUST(is_printable(known.error().message));
  if (known->file.is_toml()) MUST(is_json_line(known->file.root().text()));
  if (!known->file.root().empty()) check_places(known->file, known->file.root());
  read_as(*known->host, known->file);
}

}  // namespace troupe::fuzz
