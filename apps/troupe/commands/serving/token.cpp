#include <algorithm>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/commands/serving/token_file.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "config/file/encoding.hpp"
#include "config/file/rewrite.hpp"
#include "protocol/gateway/tokens.hpp"
#include "protocol/json/array.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::cli::commands {
namespace {

/// Changes the file's text, and keeps its encoding, mode and every other byte.
result<void> edit_token_file(const std::string& path,
                             const std::function<result<void>(std::string&)>& change) {
  return configuration::rewrite_file(path, [&](const std::string& bytes) -> result<std::string> {
    auto decoded = configuration::decode(bytes, path);
    if (!decoded) return decoded.error();
    if (const auto changed = change(decoded->text); !changed) return changed.error();
    return configuration::encode(decoded->text, decoded->saved_as);
  });
}

protocol::object_writer token_json(const access_token& token) {
  protocol::object_writer out;
  out.string("name", token.name)
      .string("id", protocol::token_id(token.digest))
      .raw("allow", protocol::array_of(token.allow))
      .boolean("chat", token.chat)
      .boolean("admin", token.admin)
      .boolean("metrics", token.metrics);
  return out;
}

void warn_about_token_file(command_context& current, const std::string& path) {
  const auto file = read_token_file(path);
  if (file) current.warn_about(file->problems);
}

result<int> add_token(command_context& current, const invocation& line, const std::string& path) {
  const auto secret = transports::random_secret();
  access_token token{.name = line.value("NAME"),
                     .chat = line.has("--chat"),
                     .digest = protocol::sha256_hex(secret),
                     .admin = line.has("--admin"),
                     .metrics = line.has("--metrics")};
  token.allow =
      line.has("--allow") ? split_at_commas(line.values("--allow")) : default_patterns_of(token);
  if (line.has("--allow") && token.allow.empty())
    return usage_error("--allow takes patterns without spaces, such as files__*");
  const auto added = format_token_line(token);
  if (!added) return added.error();
  const auto edited = edit_token_file(path, [&](std::string& text) -> result<void> {
    const bool is_taken = std::ranges::any_of(
        parse_token_lines(text), [&](const auto& old) { return old.token.name == token.name; });
    if (is_taken && !line.has("--same-person"))
      return usage_error(in_quotes(token.name) +
                         " has a token already, and tokens with one name share their servers' "
                         "state and their chats; choose another name, or add --same-person");
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
    text += *added;
    return {};
  });
  if (!edited) return edited.error();
  warn_about_token_file(current, path);
  if (current.json) {
    current.screen.print_json(token_json(token).string("token", secret).str());
    return 0;
  }
  current.screen.note("The token of " + in_quotes(token.name) +
                      " is shown only now; the file has its digest.\n");
  current.screen.print(secret + '\n');
  return 0;
}

std::string token_table(const std::vector<token_line>& lines, const style& theme) {
  constexpr std::size_t id_width = 20, stored_width = 8, chat_width = 6, operates_width = 10;
  std::size_t name_width = std::string_view{"NAME"}.size();
  for (const auto& each : lines)
    name_width = std::max(name_width, protocol::escape_line(each.token.name).size());
  name_width += 2;
  auto out = theme.dim(pad("NAME", name_width) + pad("ID", id_width) + pad("STORED", stored_width) +
                       pad("CHAT", chat_width) + pad("OPERATES", operates_width) + "ALLOW") +
             '\n';
  for (const auto& each : lines)
    out += theme.bold(pad(protocol::escape_line(each.token.name), name_width)) +
           pad(protocol::token_id(each.token.digest), id_width) +
           pad(each.is_plain ? "plain" : "digest", stored_width) +
           pad(each.token.chat ? "yes" : "no", chat_width) +
           pad(each.token.admin     ? "admin"
               : each.token.metrics ? "metrics"
                                    : "-",
               operates_width) +
           (each.token.allow.empty() ? "-" : protocol::escape_line(join(each.token.allow, ","))) +
           '\n';
  return out;
}

result<int> list_tokens(command_context& current, const std::string& path) {
  auto file = read_token_file(path);
  if (!file) return file.error();
  current.warn_about(file->problems);
  std::erase_if(file->lines, [](const token_line& each) { return !each.problem.empty(); });
  const auto as_json = [](const token_line& each) {
    return token_json(each.token).string("stored", each.is_plain ? "plain" : "digest").str();
  };
  if (current.json)
    current.screen.print_json(
        protocol::object_writer{}.raw("tokens", protocol::array_of(file->lines, as_json)).str());
  else if (file->lines.empty())
    current.screen.print("There are no tokens; see `troupe token add`.\n");
  else
    current.screen.print(token_table(file->lines, current.screen.out_style()));
  return 0;
}

result<int> remove_tokens(command_context& current, const std::string& name,
                          const std::string& path) {
  std::vector<std::string> removed;
  const auto edited = edit_token_file(path, [&](std::string& text) -> result<void> {
    const auto lines = parse_token_lines(text);
    removed.clear();
    for (const auto& each : lines)
      if (auto id = protocol::token_id(each.token.digest); each.token.name == name || id == name)
        removed.push_back(std::move(id));
    if (removed.empty())
      return usage_error(protocol::escape_line(path) + " has no token with the name or id " +
                         in_quotes(name) + "; see `troupe token list`");
    // By id, since a second line with the same token would take the place of the first.
    for (auto each = lines.rbegin(); each != lines.rend(); ++each)
      if (std::ranges::count(removed, protocol::token_id(each->token.digest)) > 0)
        text.erase(each->begin, each->end - each->begin);
    return {};
  });
  if (!edited) return edited.error();
  warn_about_token_file(current, path);
  return current.succeed(
      protocol::object_writer{}.raw("removed", protocol::array_of(removed)).str(),
      "Removed " + counted(removed.size(), "token") + ".\n");
}

result<int> run_token(command_context& current, const invocation& line) {
  const auto action = line.value("ACTION");
  const auto path = line.value("--token-file");
  if (path.empty() || line.has("NAME") == (action == "list"))
    return usage_error("usage: troupe token " + action + (action == "list" ? "" : " NAME") +
                       " --token-file FILE");
  for (const std::string option : {"--allow", "--chat", "--admin", "--metrics", "--same-person"})
    if (line.has(option) && action != "add") return usage_error(option + " goes with add");
  if (action == "add") return add_token(current, line, path);
  if (action == "list") return list_tokens(current, path);
  return remove_tokens(current, line.value("NAME"), path);
}

}  // namespace

command token() {
  return {
      .name = "token",
      .summary = "Add, list or remove the tokens of a gateway",
      .details =
          "add NAME prints a new token once, and stores its digest. remove takes a name, or the\n"
          "id of one token. A gateway that runs with this file follows it at once.",
      .parameters = {action_operand({"add", "list", "remove"}),
                     {"NAME", "", "The person or program that the token is for"},
                     {"--token-file", "FILE", "The file that `troupe serve` is given"},
                     {"--allow", "GLOB,...", "With add: only these, as server__tool; default: all",
                      arity::repeated},
                     {"--chat", "", "With add: also open the chat routes"},
                     {"--admin", "",
                      "With add: for --gateway and /metrics; no tools without --allow"},
                     {"--metrics", "", "With add: for /metrics; no tools without --allow"},
                     {"--same-person", "", "With add: one more token for a name that has one"}},
      .only_in = command_source::command_line,
      .needs = needs::nothing,
      .run = run_token};
}

}  // namespace troupe::cli::commands
