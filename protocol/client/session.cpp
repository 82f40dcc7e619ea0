#include "protocol/client/session.hpp"

#include <algorithm>

#include "protocol/json/writer.hpp"
#include "protocol/wire/sampling.hpp"

namespace troupe::protocol {
namespace {

constexpr std::size_t most_held_notices = 1000;
constexpr std::size_t largest_held_notice = 4096;
constexpr std::size_t most_questions = 64;
constexpr std::chrono::seconds guessed_list_timeout{5};

error failure_in(const frame& lost) {
  if (lost.what == frame::kind::refused || lost.what == frame::kind::broken)
    return {lost.code, lost.detail,
            lost.what == frame::kind::refused ? delivery::not_sent : delivery::may_have_run,
            lost.text};
  if (lost.what == frame::kind::over_limit)
    return {errc::limit, "the reply is over the limit of " + lost.detail, delivery::may_have_run};
  return {errc::server_error, "the reply could not be read: " + lost.detail,
          delivery::may_have_run};
}

error with_code(error failure, int code) {
  failure.rpc = object_writer{}.integer("code", code).finish();
  return failure;
}

/// MCP has a code for a request to sample that was turned down.
reply sampling_answer(const reply& answer) {
  constexpr int rejected = -1;
  return !answer && answer.error().code == errc::denied ? with_code(answer.error(), rejected)
                                                        : answer;
}

reply reply_in(const json_text& text, const rpc_message& message) {
  if (!message.error.empty()) return error_in(text, message.error);
  if (message.result.is_object()) return slice(text, message.result);
  // This is how PHP writes an empty object.
  if (message.result.text() == "[]") return unchecked_json("{}");
  return error{errc::server_error, "the reply could not be read: it has no result object",
               delivery::may_have_run};
}

}  // namespace

session::session(peers with, client_profile profile, handshake_plan plan, const settings& rules,
                 time_point now)
    : with_(with),
      rules_(rules),
      writer_(with.out, std::move(profile)),
      handshake_(writer_, std::move(plan), now),
      lists_{{{writer_, all_lists[0], rules.limits},
              {writer_, all_lists[1], rules.limits},
              {writer_, all_lists[2], rules.limits},
              {writer_, all_lists[3], rules.limits}}} {}

session::~session() {
  while (!questions_.empty()) forget_question(questions_.begin()->first);
  for (auto& notice : held_notices_)
    with_.listener.on_notification(std::move(notice.method), std::move(notice.params));
}

void session::receive(const frame& input, time_point now) {
  if (input.what == frame::kind::unparsed) return with_.listener.on_unparsed_output(input.detail);
  if (input.what == frame::kind::stream_gap) return on_missed_notifications(now);
  if (input.what != frame::kind::message) {
    if (input.id == 0) return on_reply_without_id(failure_in(input), now);
    return on_reply(input.id, failure_in(input), now);
  }
  if (!input.detail.empty()) with_.listener.on_unparsed_output(input.detail);
  const rpc_message message{input.text};
  if (message.is_request()) return on_request(input.text, message, now);
  if (message.is_notification()) return on_notification(input.text, message, now);
  if (const auto id = own_id(message.id); id != 0)
    return on_reply(id, reply_in(input.text, message), now);
  // Other errors without an id are how some servers answer a notification.
  const auto code = message.error["code"].integer();
  if (!message.error.empty() && (!established() || code == rpc_code::parse_error))
    return on_reply_without_id(error_in(input.text, message.error), now);
  with_.listener.on_unparsed_output(input.text.text());
}

void session::on_reply(request_id id, reply answer, time_point now) {
  if (!answer && subscriptions_ && answer.error().code != errc::connection_lost)
    for (const auto& uri : subscriptions_->requested_by(id))
      with_.listener.on_subscription_refused(uri, answer.error());
  const auto list = std::ranges::find(lists_, id, &list_loader::open_request);
  if (handshake_.on_reply(id, answer, now)) {
    establish_if_agreed(now);
  } else if (list != lists_.end()) {
    if (auto items = list->on_reply(answer, now)) end_list(*list, std::move(*items), now);
  } else if (id == log_level_request_) {
    log_level_due_ = never;
  } else if (!roots_.on_reply(id, now) &&
             (!subscriptions_ || !subscriptions_->on_reply(id, answer, now))) {
    with_.listener.on_reply(id, std::move(answer));
  }
  if (unmatched_requests_.erase(id) != 0) fail_unmatched_requests(now);
}

void session::on_missed_notifications(time_point now) {
  if (!subscriptions_) return;
  subscriptions_->subscribe_again();
  with_.listener.on_missed_notifications();
  for (const auto& descriptor : all_lists) refresh(descriptor.kind, now);
}

void session::on_reply_without_id(const error& failure, time_point now) {
  std::vector<request_id> open;
  handshake_.list_open_requests(open);
  for (const auto& list : lists_)
    if (list.open_request() != 0) open.push_back(list.open_request());
  with_.listener.list_open_requests(open);
  std::set<request_id> suspects{open.begin(), open.end()};
  if (!std::ranges::includes(suspects, unmatched_requests_)) unmatched_errors_.clear();
  unmatched_requests_ = std::move(suspects);
  unmatched_errors_.push_back(failure);
  fail_unmatched_requests(now);
}

/// Once all the other requests have been answered, those that are left lost their replies.
void session::fail_unmatched_requests(time_point now) {
  if (unmatched_requests_.size() > unmatched_errors_.size()) return;
  auto failures = std::exchange(unmatched_errors_, {});
  for (const auto id : std::exchange(unmatched_requests_, {})) {
    on_reply(id, std::move(failures.back()), now);
    failures.pop_back();
  }
}

void session::on_request(const json_text& text, const rpc_message& message, time_point now) {
  auto method = *message.method.string();
  if (method == "ping") return writer_.answer(message.id, unchecked_json("{}"));
  const bool wants_roots = method == "roots/list";
  if (wants_roots) {
    std::vector<request_id> calls;
    with_.listener.list_open_requests(calls);
    roots_.on_asked(!calls.empty(), now);
  }
  if (wants_roots && !writer_.can_ask(method)) {
    writer_.answer(message.id, writer_.roots());
    return roots_.on_answered(writer_, now);
  }
  if (!writer_.can_ask(method)) return writer_.refuse(message.id, method);
  if (samples_with_tools(method, message.params))
    return writer_.answer(message.id,
                          with_code({errc::denied, "sampling with tools was not declared"},
                                    rpc_code::invalid_params));
  const std::string id{message.id.text()};
  if (questions_.contains(id))
    return writer_.answer(message.id, error{errc::limit, "a request with this id is open"});
  if (questions_.size() >= most_questions)
    return writer_.answer(message.id,
                          error{errc::limit, "over the limit of " + std::to_string(most_questions) +
                                                 " open requests"});
  with_.listener.on_asking(true);
  const bool samples = method == sampling_method;
  questions_[id] = with_.host.ask_unprompted(
      std::move(method), slice(text, message.params),
      [this, id, samples, wants_roots](const reply& answer, time_point then) {
        writer_.answer(json_view{id}, samples ? sampling_answer(answer) : answer);
        if (wants_roots) roots_.on_answered(writer_, then);
        forget_question(id);
      });
}

void session::forget_question(const std::string& id) {
  const auto question = questions_.extract(id);
  if (question.empty()) return;
  with_.host.withdraw_question(question.mapped());
  if (questions_.empty()) with_.listener.on_asking(false);
}

void session::on_notification(const json_text& text, const rpc_message& message, time_point now) {
  held_notice notice{*message.method.string(), slice(text, message.params)};
  const auto& method = notice.method;
  if (method == "notifications/progress") {
    with_.listener.on_progress(own_id(message.params["progressToken"]), message.params);
  } else if (method == "notifications/cancelled") {
    const auto id = message.params["requestId"];
    forget_question(std::string{id.text()});
    if (subscriptions_) subscriptions_->on_cancelled(own_id(id), now);
  } else if (method == "notifications/resources/updated" && established()) {
    auto uri = message.params["uri"].string().value_or("");
    if (followed_resources().contains(uri)) with_.listener.on_resource_updated(std::move(uri));
  }

  bool refreshes = false;
  for (std::size_t index = 0; established() && index < lists_.size(); ++index) {
    auto& list = lists_[index];
    if (list.descriptor().notice != method) continue;
    if (list.descriptor().kind == list_kind::tools) with_.listener.on_tools_announced();
    notice.needs[index] = list.on_announced(now);
    start_list(list, now);
    refreshes = true;
  }
  if (refreshes && held_notices_.size() < most_held_notices &&
      text.text().size() <= largest_held_notice)
    held_notices_.push_back(std::move(notice));
  else
    with_.listener.on_notification(std::move(notice.method), std::move(notice.params));
}

void session::establish_if_agreed(time_point now) {
  const auto& outcome = handshake_.outcome();
  if (established() || !outcome || !*outcome) return;
  capabilities_ = (*outcome)->capabilities;
  subscriptions_.emplace(writer_, capabilities_);
  with_.listener.on_established(**outcome, handshake_.verdict());
  // Tools go last, so that a server that counts as connected has all its lists under way.
  for (auto descriptor = all_lists.rbegin(); descriptor != all_lists.rend(); ++descriptor) {
    if (declares(*descriptor) || is_guess(*descriptor))
      refresh(descriptor->kind, now);
    else
      with_.listener.on_list_ended(descriptor->kind, list_items{});
  }
}

bool session::declares(const list_descriptor& list) const {
  return json_view{capabilities_}[list.capability].is_object();
}

/// A legacy server that declares no list at all has probably just forgotten to declare its tools.
bool session::is_guess(const list_descriptor& list) const {
  return list.kind == list_kind::tools && !writer_.modern() &&
         std::ranges::none_of(all_lists, [this](const auto& any) { return declares(any); });
}

void session::load_if_deferred(list_kind kind, time_point now) {
  if (list(kind).has_deferred_load()) refresh(kind, now);
}

void session::refresh(list_kind kind, time_point now) {
  auto& list = lists_.at(static_cast<std::size_t>(kind));
  if (!declares(list.descriptor()) && !is_guess(list.descriptor())) return;
  list.request_load();
  start_list(list, now);
}

void session::set_log_level(std::string_view level, time_point now) {
  constexpr std::chrono::seconds longest_wait{2};
  if (writer_.modern() || !json_view{capabilities_}["logging"].is_object()) return;
  log_level_request_ = writer_.request("logging/setLevel", {R"("level":)", json_string(level)});
  log_level_due_ = now + longest_wait;
}

void session::start_list(list_loader& list, time_point now) {
  // The first tool list is part of start-up, which has its own timeout.
  const bool first_tools = list.descriptor().kind == list_kind::tools && list.served() == 0;
  const auto limit = rules_.tool_timeout.count() > 0
                         ? std::max(rules_.tool_timeout, rules_.refresh_wait)
                         : rules_.max_tool_timeout;
  auto due = first_tools ? never : expiry(now, limit);
  if (first_tools && is_guess(list.descriptor())) due = now + guessed_list_timeout;
  if (list.start_if_due(due)) with_.listener.on_list_started(list.descriptor().kind);
}

void session::end_list(list_loader& list, result<list_items> items, time_point now) {
  if (!items && list.served() == 1 && is_guess(list.descriptor())) items = list_items{};
  with_.listener.on_list_ended(list.descriptor().kind, std::move(items));
  std::erase_if(held_notices_, [this](const held_notice& notice) {
    for (std::size_t index = 0; index < lists_.size(); ++index)
      if (lists_[index].served() < notice.needs[index]) return false;
    with_.listener.on_notification(notice.method, notice.params);
    return true;
  });
  start_list(list, now);
}

void session::on_deadline(time_point now) {
  handshake_.on_deadline(now);
  roots_.on_deadline(now);
  if (log_level_due_ <= now) log_level_due_ = never;
  establish_if_agreed(now);
  for (auto& list : lists_) {
    if (auto items = list.on_deadline(now)) end_list(list, std::move(*items), now);
    start_list(list, now);
  }
  if (subscriptions_ && subscriptions_->on_deadline(now)) on_missed_notifications(now);
}

time_point session::deadline() const {
  auto next = subscriptions_ ? subscriptions_->deadline() : handshake_.deadline();
  for (const auto& list : lists_) next = std::min(next, list.deadline());
  return std::min({next, roots_.deadline(), log_level_due_});
}

const list_loader& session::list(list_kind kind) const {
  return lists_.at(static_cast<std::size_t>(kind));
}

void session::follow_resources(std::set<std::string> uris) {
  subscriptions_.value().follow(std::move(uris));
}

const std::set<std::string>& session::followed_resources() const {
  return subscriptions_.value().followed();
}

}  // namespace troupe::protocol
