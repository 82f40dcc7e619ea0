#include "transports/store/host_storage.hpp"

#include <algorithm>

#include "protocol/json/view.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"
#include "transports/os/clocks.hpp"

namespace troupe::transports {
namespace {

std::string tool_cache_key(const std::string& server) {
  return "tools/" + server;
}

}  // namespace

template <class Step>
auto host_storage::attempt(const char* failed_to, std::string& last_problem, Step step)
    -> decltype(step()) {
  std::string problem;
  try {
    auto outcome = step();
    if (outcome) {
      const std::lock_guard lock{mutex_};
      last_problem.clear();
      return outcome;
    }
    problem = outcome.error().message;
  } catch (...) {
    problem = protocol::current_exception_message();
  }
  problem = "the host's " + option_ + " could not be " + failed_to + ": " + problem;
  const std::lock_guard lock{mutex_};
  if (std::exchange(last_problem, problem) != problem) on_problem_(problem);
  return error{errc::config, std::move(problem)};
}

result<std::string> host_storage::get(const std::string& key) {
  return attempt("read", read_problem_, [&] { return values_->get(key); });
}

result<void> host_storage::set(const std::string& key, const std::string& value) {
  return attempt("written", write_problem_,
                 [&] { return value.empty() ? values_->erase(key) : values_->set(key, value); });
}

json_text host_tool_cache::read(const std::string& server) {
  return json_text::parse(storage_.get(tool_cache_key(server)).value_or("")).value_or({});
}

server_record host_tool_cache::load_server(const std::string& server,
                                           std::chrono::milliseconds max_age) {
  const auto stored = read(server);
  const auto oldest = (wall_time() - max_age).count();
  const auto field = [&](std::string_view name) {
    const auto saved = protocol::json_view{stored}[name];
    return saved["savedAt"].integer() > oldest ? saved["text"].string().value_or("") : "";
  };
  return {.era = field("era"),
          .tools = field("tools"),
          .instructions = field("instructions"),
          .lists = field("lists")};
}

void host_tool_cache::save(
    const std::string& server,
    std::initializer_list<std::pair<std::string_view, std::string_view>> fields) {
  const auto stored = read(server);
  protocol::object_writer record;
  for (const auto& [name, text] : fields)
    record.raw(name, protocol::object_writer{}
                         .integer("savedAt", wall_time().count())
                         .string("text", text)
                         .str());
  for (const auto& member : protocol::json_view{stored}.members()) {
    const auto is_replaced = [&](const auto& field) { return member.key.is(field.first); };
    if (std::ranges::none_of(fields, is_replaced))
      record.raw(member.key.string().value_or(""), member.value.text());
  }
  storage_.set(tool_cache_key(server), record.str());
}

}  // namespace troupe::transports
