#include "apps/troupe/output/servers.hpp"

#include <algorithm>

#include "apps/troupe/output/advice.hpp"
#include "apps/troupe/output/failure.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "protocol/json/array.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

using protocol::escape_line;

std::string in_color_of(server_status status, std::string_view text, const style& theme) {
  switch (status) {
    case server_status::connected:
      return theme.green(text);
    case server_status::connecting:
    case server_status::reconnecting:
    case server_status::needs_auth:
    case server_status::untrusted:
      return theme.yellow(text);
    case server_status::failed:
    case server_status::suspended:
      return theme.red(text);
    case server_status::disabled:
    case server_status::idle:
    case server_status::removed:
      break;
  }
  return theme.dim(text);
}

/// Why the server is not connected; empty if it is, or need not be.
std::string reason(const server_info& server) {
  if (server.status == server_status::untrusted && !server.error) return "it awaits `troupe trust`";
  if (server.error) return protocol::escape_text(without_subject(*server.error, server.name));
  if (server.status == server_status::connecting) return "it has not answered yet";
  if (server.status == server_status::disabled) return "its entry switches it off";
  return {};
}

/// One line to go with a change of status.
std::string status_detail(const server_info& server) {
  if (server.status == server_status::connected)
    return counted(server.tool_count, "tool") +
           (server.node.empty() ? "" : ", on " + escape_line(server.node));
  // A manual reconnect still carries the suspension that it ends.
  if (server.status == server_status::reconnecting && server.error &&
      server.error->code == errc::suspended)
    return {};
  const auto why = reason(server);
  return why.substr(0, why.find('\n'));
}

bool is_other_copy(const daemon::running_copy& copy, const server_info& server) {
  return copy.info.name == server.name && !copy.differences.empty();
}

}  // namespace

std::string servers_text(const std::vector<server_info>& servers, const style& theme,
                         const std::vector<daemon::running_copy>& copies) {
  std::size_t name_width = std::string_view{"SERVER"}.size();
  for (const auto& each : servers)
    name_width = std::max(name_width, display_width(escape_line(each.name)));
  name_width += 2;
  constexpr std::size_t status_width = 14;
  const bool has_nodes =
      std::ranges::any_of(servers, [](const server_info& each) { return !each.node.empty(); });

  auto out = theme.dim(pad("SERVER", name_width) + pad("STATUS", status_width) +
                       "TOOLS  TRANSPORT  PROTOCOL" + (has_nodes ? "    NODE" : "")) +
             '\n';
  for (const auto& each : servers) {
    out += theme.bold(pad(escape_line(each.name), name_width));
    out += in_color_of(each.status, pad(to_string(each.status), status_width), theme);
    out += pad(std::to_string(each.tool_count), 7) + pad(to_string(each.transport), 11);
    out += pad(each.protocol_version.empty() ? "-" : escape_line(each.protocol_version),
               has_nodes ? 12 : 0);
    if (has_nodes) out += each.node.empty() ? "-" : escape_line(each.node);
    out += '\n' + indent(reason(each), "  ", theme.columns);
    if (each.change_error)
      out += indent("it runs on its earlier entry, since the changed one has failed: " +
                        protocol::escape_text(without_subject(*each.change_error, each.name)),
                    "  ", theme.columns);
    for (const auto& copy : copies)
      if (is_other_copy(copy, each)) out += indent("also " + describe(copy), "  ", theme.columns);
  }
  return out;
}

std::string servers_json(const std::vector<server_info>& servers,
                         const std::vector<daemon::running_copy>& copies) {
  const auto item = [&](const server_info& server) {
    const auto others = protocol::array_of(copies, [&](const daemon::running_copy& copy) {
      return is_other_copy(copy, server) ? daemon::copy_json(copy).str() : "";
    });
    return daemon::server_json(server).raw("otherCopies", others == "[]" ? "" : others).str();
  };
  return protocol::object_writer{}.raw("servers", protocol::array_of(servers, item)).str();
}

std::string describe(const daemon::running_copy& copy) {
  auto text = "copy " + std::to_string(copy.id) + ": " + std::string{to_string(copy.info.status)} +
              ", " + counted(copy.clients.size(), "client");
  if (copy.differences.empty()) return text;
  return text + "; differs in " + escape_line(join(copy.differences, " and "));
}

std::string status_line(const server_info& server, const style& theme) {
  const auto name = escape_line(server.name);
  const auto status = to_string(server.status);
  const auto detail = status_detail(server);
  const auto head = in_color_of(server.status, theme.unicode ? "●" : "*", theme) + ' ' +
                    theme.bold(name) + ' ' + in_color_of(server.status, status, theme);
  if (detail.empty()) return head + '\n';
  if (display_width("* " + name + ' ' + std::string{status} + ": " + detail) > theme.columns)
    return head + '\n' + indent(detail, "  ", theme.columns);
  return head + theme.dim(": " + detail) + '\n';
}

void print_servers(command_context& current, const std::vector<server_info>& servers,
                   const std::vector<daemon::running_copy>& copies) {
  if (current.json)
    current.screen.print_json(servers_json(servers, copies));
  else if (!servers.empty())
    current.screen.print(servers_text(servers, current.screen.out_style(), copies));
  if (servers.empty()) explain_no_servers(current);
}

result<void> start_for_listing(command_context& current, bool accept_cached) {
  const auto servers = current.start_servers(accept_cached);
  if (!servers) return servers.error();
  if (servers->empty()) explain_no_servers(current);
  for (const auto& each : *servers) {
    const bool covered = each.status == server_status::connected ||
                         each.status == server_status::disabled ||
                         (accept_cached && each.tool_count > 0);
    if (each.error || !covered) current.screen.note(status_line(each, current.screen.err_style()));
  }
  return {};
}

result<void> start_for_listing(command_context& current, const invocation& line) {
  return line.has("SERVER") ? current.require_server(line.value("SERVER"), /*accept_cached=*/false)
                            : start_for_listing(current, /*accept_cached=*/false);
}

}  // namespace troupe::cli
