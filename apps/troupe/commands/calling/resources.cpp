#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/output/content.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/output/tools.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

std::string resources_text(const resource_list& found, const style& theme) {
  std::vector<listed_item> items;
  for (const auto* group : {&found.resources, &found.templates}) {
    for (const auto& each : *group) {
      auto about = each.name + (each.mime_type.empty() ? "" : ", " + each.mime_type);
      if (group == &found.templates) about += ", template";
      items.push_back({each.server,
                       theme.cyan(protocol::escape_line(each.uri)) + "  " +
                           theme.dim('(' + protocol::escape_line(about) + ')'),
                       each.description});
    }
  }
  return listing_text(std::move(items), theme);
}

result<int> run_resources(command_context& current, const invocation& line) {
  if (const auto started = start_for_listing(current, line); !started) return started.error();
  const auto found =
      current.await(current.host().resources(line.value("SERVER")), "listing resources");
  if (!found) return found.error();
  auto& screen = current.screen;
  if (current.json)
    screen.print_json(protocol::object_writer{}
                          .raw("resources", definitions_json(found->resources))
                          .raw("resourceTemplates", definitions_json(found->templates))
                          .str());
  else if (found->resources.empty() && found->templates.empty())
    screen.note("No resources are on offer.\n");
  else
    screen.print(resources_text(*found, screen.out_style()));
  return 0;
}

std::vector<std::string> complete_uri(const completion_context& context) {
  std::vector<std::string> uris;
  if (context.shell == nullptr) return uris;
  for (const auto& each : command_context::at_once(context.shell->host().resources()).resources)
    if (each.server == context.operands[0]) uris.push_back(each.uri);
  return uris;
}

result<int> run_read(command_context& current, const invocation& line) {
  const auto timeout = line.duration("--timeout");
  if (!timeout) return timeout.error();
  const time_limit limit{*timeout};
  const auto server = line.value("SERVER");
  const auto uri = line.value("URI");
  if (const auto started = current.require_server(server, /*accept_cached=*/false, limit); !started)
    return started.error();
  const auto answer = current.await(current.host().read(server, uri), "reading " + uri, limit);
  if (!answer) return answer.error();
  print_content(current, *answer, render_resource);
  return 0;
}

}  // namespace

command resources() {
  return {.name = "resources",
          .summary = "Show the resources and their templates",
          .parameters = {server_operand("Start and show this server alone", arity::optional)},
          .run = run_resources};
}

command read() {
  return {.name = "read",
          .summary = "Read a resource",
          .details = "Text is printed, and anything binary is saved to a file.",
          .parameters = {server_operand("The server; no other is started", arity::required),
                         {"URI", "", "The resource", arity::required, complete_uri},
                         timeout_option()},
          .run = run_read};
}

}  // namespace troupe::cli::commands
