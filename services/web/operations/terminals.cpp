// Terminals, and who may watch them and type in them.

#include <algorithm>
#include <filesystem>

#include "services/web/operations/operations.hpp"
#include "services/web/terminal/terminal_session.hpp"
#include "transports/os/listening_ports.hpp"
#include "transports/os/process_memory.hpp"
#include "transports/os/processes.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::web {
namespace {

constexpr std::size_t most_terminals = 64;

transports::terminal_size size_in(const page_request& asked) {
  const auto clamped = [&](const char* key, std::uint64_t usual) {
    const auto given = asked.number(key);
    return static_cast<std::uint16_t>(
        std::clamp<std::uint64_t>(given != 0 ? given : usual, 2, 1000));
  };
  return {clamped("columns", 80), clamped("rows", 24)};
}

bool is_visible(const terminal_session::description& about, const person& who) {
  return who.may_open(about.project) && (about.is_shared || about.opened_by.id == who.id);
}

terminal_session& terminal_of(web_context& web, const page_request& asked) {
  const auto found = web.terminals.find(asked.text("terminal"));
  if (found == web.terminals.end() || !is_visible(found->second->about, asked.who))
    throw bad_result{{errc::usage, "that terminal has been closed, or is not shared"}};
  return *found->second;
}

void close_terminals_if(web_context& web,
                        const std::function<bool(const terminal_session::description&)>& fits) {
  std::erase_if(web.terminals, [&](const auto& each) {
    return fits(each.second->about) && (each.second->close(), true);
  });
  web.changes.announce("terminals");
}

void list_terminals(web_context& web, const request_ptr& asked) {
  std::vector<const terminal_session*> shown;
  for (const auto& [id, each] : web.terminals)
    if (const auto& about = each->about;
        about.project == asked->project.path && !about.is_login && is_visible(about, asked->who))
      shown.push_back(each.get());
  std::ranges::sort(shown, {}, [](const auto* each) { return each->about.opened_at; });
  asked->reply(protocol::array_of(shown, [&](const terminal_session* each) {
    const auto job = each->foreground_job();
    return protocol::object_writer{}
        .string("id", each->about.id)
        .string("title", job.empty() ? each->about.title : job)
        .boolean("isBusy", !job.empty())
        .string("openedBy", each->about.opened_by.name)
        .boolean("isOwn", each->about.opened_by.id == asked->who.id)
        .boolean("isShared", each->about.is_shared)
        .string("ended", each->end_cause())
        .str();
  }));
}

/// The ports on which the programs of the project's terminals listen.
void list_ports(web_context& web, const request_ptr& asked) {
  std::vector<pid_t> shells;
  for (const auto& [id, each] : web.terminals)
    if (each->about.project == asked->project.path && each->end_cause().empty())
      shells.push_back(each->process());
  if (shells.empty()) return asked->reply("[]");
  web.answer_from_pool(asked, [shells] {
    const transports::process_memory processes;
    std::vector<pid_t> all;
    // The shell's parent is its keeper, which adopts the programs that have left the shell.
    for (const auto shell : shells)
      if (const auto keeper = processes.parent_of(shell); keeper > 1)
        std::ranges::copy(processes.tree_of(keeper), std::back_inserter(all));
    return protocol::array_of(transports::listening_ports(all), [](const auto& each) {
      return protocol::object_writer{}
          .count("port", each.first)
          .string("program", transports::name_of_process(each.second))
          .str();
    });
  });
}

void open_shell(web_context& web, const request_ptr& asked) {
  const auto& project = asked->project;
  const auto chosen = project.environment.find("SHELL");
  const bool has_choice = chosen != project.environment.end() && !chosen->second.empty();
  protocol::launch shell{.command = has_choice ? chosen->second : "/bin/sh",
                         .cwd = project.path,
                         .environment = project.environment};
  shell.environment["PWD"] = project.path;
  open_terminal(web, asked, shell, std::filesystem::path{shell.command}.filename(), false);
}

void share_terminal(web_context& web, const request_ptr& asked) {
  auto& terminal = terminal_of(web, *asked);
  if (terminal.about.opened_by.id != asked->who.id || terminal.about.is_login)
    return asked->fail({errc::denied, "only who opened a terminal can share it"});
  terminal.about.is_shared = asked->flag("isShared");
  terminal.interrupt_readers();
  web.changes.announce("terminals");
  asked->reply();
}

}  // namespace

void open_terminal(web_context& web, const request_ptr& asked, const protocol::launch& program,
                   const std::string& title, bool is_login) {
  if (is_login)
    close_terminals_if(web, [&](const auto& about) {
      return about.is_login && about.opened_by.id == asked->who.id;
    });
  if (web.terminals.size() >= most_terminals)
    return asked->fail(
        {errc::limit, std::to_string(most_terminals) + " terminals are open; close one"});
  const auto id = transports::random_secret();
  const auto terminal = std::make_shared<terminal_session>(
      web.io,
      terminal_session::description{id, title, asked->project.path, asked->who, is_login, false,
                                    wall_time()},
      size_in(*asked));
  terminal->start(program, [&web, id, is_login](bool succeeded) {
    // The last output of a program that failed says why.
    if (succeeded && !is_login) web.terminals.erase(id);
    web.changes.announce(is_login ? "accounts" : "terminals");
  });
  web.terminals.emplace(id, terminal);
  web.changes.announce("terminals");
  asked->reply(protocol::object_writer{}.string("id", id).str());
}

void close_terminals_of(web_context& web, const std::string& person_id) {
  close_terminals_if(web, [&](const auto& about) { return about.opened_by.id == person_id; });
}

void add_terminal_operations(operation_table& table) {
  using enum operation::subject;
  using request = const request_ptr&;
  table["terminal.list"] = {role::viewer, project, list_terminals};
  table["terminal.read"] = {role::viewer, workspace, [](web_context& web, request asked) {
                              terminal_of(web, *asked).read(asked);
                            }};
  table["terminal.ports"] = {role::member, project, list_ports};
  table["terminal.open"] = {role::member, project, open_shell};
  table["terminal.share"] = {role::member, workspace, share_terminal};
  table["terminal.write"] = {role::member, workspace, [](web_context& web, request asked) {
                               asked->finish(terminal_of(web, *asked).write(asked->payload));
                             }};
  table["terminal.resize"] = {role::member, workspace, [](web_context& web, request asked) {
                                terminal_of(web, *asked).resize(size_in(*asked));
                                asked->reply();
                              }};
  table["terminal.close"] = {role::member, workspace, [](web_context& web, request asked) {
                               const auto id = terminal_of(web, *asked).about.id;
                               close_terminals_if(
                                   web, [&](const auto& about) { return about.id == id; });
                               asked->reply();
                             }};
}

}  // namespace troupe::web
