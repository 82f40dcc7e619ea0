#pragma once

// What a page can ask for. `apps/web/src/api/operations.ts` has each operation's parameters and
// result, and `apps/troupe/web/` adds those about servers.

#include "actors/chat/commands.hpp"
#include "protocol/launch.hpp"
#include "services/web/web_context.hpp"

namespace troupe::web {

void add_account_operations(operation_table& table);
void add_chat_operations(operation_table& table);
void add_file_operations(operation_table& table);
void add_git_change_operations(operation_table& table);
void add_git_view_operations(operation_table& table);
void add_people_operations(operation_table& table);
void add_preview_operations(operation_table& table);
void add_project_operations(operation_table& table);
void add_search_operations(operation_table& table);
void add_terminal_operations(operation_table& table);
void add_tunnel_operations(operation_table& table);

/// A row for `Run`, which reads a project's files on the pool.
template <auto Run>
operation reading(role least) {
  return {least, operation::subject::project, [](web_context& web, const request_ptr& asked) {
            web.continue_on_pool(asked, [&web, asked] { Run(web, asked); });
          }};
}

/// The same for one that changes them. Its page need not stay, once it has begun.
template <auto Run>
operation changing() {
  return {role::member, operation::subject::project,
          [](web_context& web, const request_ptr& asked) {
            web.continue_on_pool(asked, [&web, asked] {
              run_guarded(*asked, [&] { Run(web, asked); });
              web.announcer("files")();
            });
          }};
}

/// Answers with the entry of the trash that takes the change back.
void reply_with_undo(page_request& asked, const std::string& trash_id);

/// Refuses somebody who was invited to one project.
void require_all_projects(const page_request& asked);

/// Gives the project's chats the tools of its preview, if there is a Chromium.
void offer_preview_to_chats(web_context& web, const project_context& project);

/// Ends the tunnels for which `fits` holds.
void close_tunnels_if(web_context& web, const std::function<bool(const tunnel_session&)>& fits);

/// Announces each change of the list of chats after that revision.
void follow_chat_list(web_context& web, std::uint64_t after);

/// Cancels the prompts by that person which wait for their turn, in every chat.
void cancel_queued_prompts_of(web_context& web, const std::string& author);

using chat_operation = decltype(actors::chat_command::what);

/// Sends the chat manager an operation on behalf of the request's person and project, and about its
/// `chat`. A failure fails the request. `then` runs on the workspace's reactor.
void ask_chats(web_context& web, const request_ptr& asked, chat_operation what,
               std::function<void(actors::chat_value&)> then);

/// Starts a program on a PTY of the request's `columns` and `rows`, and answers with its `id`.
void open_terminal(web_context& web, const request_ptr& asked, const protocol::launch& program,
                   const std::string& title, bool is_login);

/// Ends the terminals that this person has opened.
void close_terminals_of(web_context& web, const std::string& person_id);

}  // namespace troupe::web
