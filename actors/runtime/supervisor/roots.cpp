// The roots of the copies that the daemon's clients share.
//
// A relay's client can be asked for its roots only after its handshake, which needs the server.
// Until then it borrows any copy, or starts one whose roots are undecided, and it makes no calls.
// A command or a chat has each entry's default roots, but can do without any.

#include "actors/runtime/supervisor/state.hpp"
#include "config/policy/sharing.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::actors {

void supervisor_state::on(register_tenant& request) {
  auto& workspace = sending_workspace();
  workspace.tenant = request.terms;
  workspace.client = request.terms.identity;
  tenant_registered answer;
  for (const auto& [slot, used] : workspace.slots) {
    const bool stays = used.access != protocol::access_level::none
                           ? suits_roots(*used.copy, workspace, used)
                           : find_copy(workspace, used, used.access) == used.copy;
    if (stays)
      decide_roots(*used.copy, workspace, used);
    else
      answer.misplaced.push_back(slot);
  }
  for (const auto slot : answer.misplaced) leave(workspace, slot, release_reason::left);
  send(workspace.handle, std::move(answer));
}

bool supervisor_state::suits_roots(const child& running, const workspace_record& workspace,
                                   const binding& used) {
  if (!workspace.tenant || running.setup.spec->client.roots != protocol::roots_source::asked)
    return true;
  const bool is_relay = workspace.client.kind == client_kind::relay;
  const auto& roots = is_relay ? workspace.tenant->roots : used.request.default_roots;
  if (roots.empty()) return true;
  const auto is_empty = [](const json_text& list) { return configuration::same_roots(list, {}); };
  const auto& given = running.roots.empty() ? running.command_roots : running.roots;
  if (given.empty() || configuration::same_roots(given, roots)) return true;
  // The default roots change when an argument's file appears, which must not cost a client its
  // copy.
  if (!is_relay) return is_empty(given) || running.owner.has_value();
  return running.roots.empty() && is_empty(roots);
}

void supervisor_state::decide_roots(child& running, const workspace_record& workspace,
                                    const binding& used) {
  if (!workspace.tenant || !running.roots.empty() ||
      running.setup.spec->client.roots != protocol::roots_source::asked)
    return;
  if (workspace.client.kind == client_kind::relay)
    running.roots = workspace.tenant->roots;
  else if (running.command_roots.empty())
    running.command_roots = used.request.default_roots;
  answer_roots(running);
}

void supervisor_state::answer_roots(child& running) {
  if (running.roots_questions.empty()) return;
  if (running.roots.empty()) running.roots = running.command_roots;
  if (running.roots.empty()) return;
  const auto answer = protocol::object_writer{}.raw("roots", running.roots.text()).finish();
  for (const auto& asked : std::exchange(running.roots_questions, {}))
    send(asked.asker, question_answered{asked.id, answer});
}

}  // namespace troupe::actors
