// The page's operations on the configuration's files, and on trust.

#include <algorithm>

#include "apps/troupe/output/entries.hpp"
#include "apps/troupe/session/server_editor.hpp"
#include "apps/troupe/session/trust_review.hpp"
#include "apps/troupe/syntax/command.hpp"
#include "apps/troupe/web/front_end.hpp"
#include "apps/troupe/web/server_request.hpp"
#include "config/edit.hpp"
#include "config/hosts/import.hpp"
#include "config/paths.hpp"
#include "config/policy/trust.hpp"
#include "config/secrets/redact.hpp"
#include "protocol/text/digest.hpp"

namespace troupe::cli {
namespace {

using protocol::object_writer;

void list_entries(const server_request& request) {
  const auto known = request.entries().value();
  const auto write_entry = [&](const server_config& each) {
    return entry_json(configuration::masked(each), known.trust_status_of(each));
  };
  request.asked->reply(object_writer{}
                           .raw("servers", protocol::array_of(known.in_effect(), write_entry))
                           .raw("warnings", protocol::array_of(known.configuration().warnings))
                           .count("untrustedCount", known.untrusted().size())
                           .boolean("trustsFolder", known.trusts_folder())
                           .str());
}

void reply_after_reload(const server_request& request) {
  request.host().reload().get().value();
  request.workspace.announcer("servers")();
  request.asked->reply();
}

/// The file of an entry that Troupe may edit.
std::string file_of(const server_request& request) {
  const auto entry = written_entry(request.entries().value(), request.server()).value();
  if (!entry.imported_from.empty())
    throw bad_result{usage_error("this server is imported; change it in " + entry.source)};
  return entry.source;
}

void give_entry(const server_request& request) {
  const auto file = file_of(request);
  const auto entry = configuration::read_entry(file, request.server()).value();
  request.asked->reply(object_writer{}.string("file", file).string("json", entry.text()).str());
}

/// Adds an entry to the file called `to`, or replaces the one that was `expected`.
void save_entry(const server_request& request) {
  const auto& asked = *request.asked;
  const auto before = asked.text("expected");
  const auto file =
      before.empty()
          ? file_called(asked.text("to"), asked.project.path, asked.project.environment).value()
          : file_of(request);
  configuration::put_entry(file, request.server(), json_text::parse(asked.text("json")).value(),
                           before.empty() ? json_text{} : json_text::parse(before).value())
      .value();
  reply_after_reload(request);
}

server_editor editor_for(const server_request& request) {
  return {[&request] { return request.entries(); },
          [&request](const server_config& entry) { return request.host().trust({entry}).get(); },
          [&request](const std::string& message) {
            request.workspace.setup.log({log_level::warning, "web", message});
          }};
}

void remove_server(const server_request& request) {
  editor_for(request).remove(request.server()).value();
  reply_after_reload(request);
}

void switch_server(const server_request& request) {
  editor_for(request).set_enabled(request.server(), request.asked->flag("enabled")).value();
  reply_after_reload(request);
}

void list_other_hosts(const server_request& request) {
  const auto& project = request.asked->project;
  const auto imported =
      configuration::hosts_named(load_config(project.sources()).value().settings.imports).value();
  request.asked->reply(protocol::array_of(configuration::all_hosts(), [&](const auto& host) {
    if (host.is_troupe()) return std::string{};
    std::vector<std::string> names;
    for (const auto& each : import_host(host, {project.path, project.environment}).servers)
      names.push_back(each.name);
    return object_writer{}
        .string("name", host.name)
        .string("title", host.title)
        .raw("servers", protocol::array_of(names))
        .boolean("isImported", std::ranges::count(imported, &host) > 0)
        .str();
  }));
}

void set_imports(const server_request& request) {
  const auto wanted = request.asked->texts("hosts");
  // The order decides which host gets a name that two have, so those that stay keep theirs.
  const auto before = load_config(request.asked->project.sources()).value().settings.imports;
  std::vector<std::string> hosts;
  const auto imported = configuration::hosts_named(before).value();
  hosts.reserve(imported.size());
  for (const auto* host : imported) hosts.emplace_back(host->name);
  if (std::ranges::is_permutation(hosts, wanted)) return request.asked->reply();
  std::erase_if(hosts, [&](const auto& name) { return std::ranges::count(wanted, name) == 0; });
  for (const auto& name : wanted)
    if (std::ranges::count(hosts, name) == 0) hosts.push_back(name);
  configuration::set_setting(
      configuration::user_config_path(request.asked->project.environment).value(), "import",
      hosts.empty() ? "" : protocol::array_of(hosts))
      .value();
  reply_after_reload(request);
}

/// The review that the request asks for, and a digest of all that it shows and would trust.
std::pair<trust_review, std::string> review_for(const server_request& request) {
  auto review = review_trust(request.entries().value(),
                             {request.asked->texts("servers"), request.asked->flag("folder")}, {})
                    .value();
  auto all = review.text;
  for (const auto& entry : review.grants) all += configuration::fingerprint(entry);
  return {std::move(review), protocol::sha256_hex(all)};
}

void give_review(const server_request& request) {
  const auto [review, digest] = review_for(request);
  request.asked->reply(object_writer{}
                           .string("text", review.text)
                           .string("subject", review.grants.empty() ? "" : review.subject())
                           .raw("warnings", protocol::array_of(review.warnings))
                           .string("digest", digest)
                           .str());
}

void grant_trust(const server_request& request) {
  const auto [review, digest] = review_for(request);
  if (digest != request.asked->text("digest"))
    throw bad_result{
        {errc::denied, "the entries have changed since you were shown them; nothing was trusted"}};
  request.host().trust(review.grants).get().value();
  request.workspace.setup.reload_clients();
  reply_after_reload(request);
}

}  // namespace

void add_server_edit_operations(web::operation_table& table) {
  using web::role;
  table["servers.entries"] = server_operation<list_entries>(role::viewer);
  table["servers.entry"] = server_operation<give_entry>(role::member);
  table["servers.save"] = server_operation<save_entry>(role::member);
  table["servers.remove"] = server_operation<remove_server>(role::member);
  table["servers.switch"] = server_operation<switch_server>(role::member);
  table["servers.otherHosts"] = server_operation<list_other_hosts>(role::member);
  table["servers.import"] = server_operation<set_imports>(role::member);
  table["servers.review"] = server_operation<give_review>(role::member);
  table["servers.trust"] = server_operation<grant_trust>(role::member);
}

}  // namespace troupe::cli
