#include <algorithm>
#include <array>
#include <random>

#include "tests/chat_protocol/opencode_events.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// Makes up turns with parallel, nested and reused sub-agents, and knows what each agent did.
class playwright {
 public:
  playwright(unsigned seed, bool names_children_late)
      : random_(seed), names_children_late_(names_children_late) {}

  std::map<std::string, std::string> expected;
  std::uint64_t replies = 0;
  int clock = 1000;

  std::size_t below(std::size_t limit) { return random_() % limit; }

  /// A turn of the session `top` among two strangers' turns, one of which fails.
  event_list turn() {
    auto strangers = mix({run("stranger", "", 1), run(fresh("stranger"), "", 2)});
    strangers.push_back(session_events{"stranger"}.error("not ours"));
    expected.clear();
    replies = 0;
    return mix({run("top", "", 0), strangers});
  }

 private:
  std::string fresh(const std::string& kind) { return kind + std::to_string(++clock); }

  event_list mix(const std::vector<event_list>& strands) {
    std::vector<std::size_t> order;
    for (std::size_t at = 0; at < strands.size(); ++at)
      order.insert(order.end(), strands[at].size(), at);
    for (auto left = order.size(); left > 1; --left) std::swap(order[left - 1], order[below(left)]);
    std::vector<std::size_t> taken(strands.size());
    event_list out;
    out.reserve(order.size());
    for (const auto strand : order) out.push_back(strands[strand][taken[strand]++]);
    return out;
  }

  event_list run(const std::string& id, const std::string& parent, int depth) {
    const session_events session{id};
    const auto prompt = fresh("msg");
    event_list events{session.prompt(prompt, clock), session.status("busy")};
    for (auto steps = depth == 0 ? 1 + below(3) : below(2); steps > 0; --steps)
      events += step(session, parent, depth, 1 + below(depth == 0 ? 3 : 2));
    events += step(session, parent, depth, 0);
    events.push_back(session.status("idle"));
    return events;
  }

  event_list step(const session_events& session, const std::string& parent, int depth,
                  std::size_t calls) {
    const auto message = fresh("msg");
    const int began = clock;
    event_list events{session.reply_begins(message, began)};
    for (const std::string type : {"reasoning", "text"}) {
      if (below(2) == 0 && (calls > 0 || type != "text")) continue;
      const auto text = fresh("words");
      events += session.prose(message, fresh("prt"), type, text);
      expected[parent].append(type == "text" ? "text \"" : "thinking \"").append(text) += "\"\n";
    }
    std::vector<event_list> strands(calls);
    std::vector<std::string> children;
    for (auto& strand : strands) {
      const auto call = fresh("call");
      strand = {session.tool(message, call, "any", "'status':'pending','input':{}")};
      strand += depth < 2 && below(3) > 0 ? task(session, message, call, parent, depth, children)
                                          : command(session, message, call, parent);
    }
    resting_[session.id] += children;
    events += mix(strands);
    events.push_back(session.reply_ends(message, began, calls > 0 ? "tool-calls" : "stop"));
    ++replies;
    return events;
  }

  event_list command(const session_events& session, const std::string& message,
                     const std::string& call, const std::string& parent) {
    const bool fails = below(3) == 0;
    expected[parent] += "use " + call + " Bash {\"command\":\"ls\"}\n" +
                        (fails ? "failed " : "ok ") + call + " \"out\"\n";
    const std::string input = "'input':{'command':'ls'},'status':";
    event_list events{session.tool(message, call, "bash", input + "'running'")};
    if (below(2) == 0) {
      events = mix({events, {session.permission(message, call)}});
      events.push_back(session.event("permission.replied", "'requestID':'per_" + call + "'"));
    }
    events.push_back(
        session.tool(message, call, "bash",
                     input + (fails ? "'error','error':'out'" : "'completed','output':'out'")));
    return events;
  }

  event_list task(const session_events& session, const std::string& message,
                  const std::string& call, const std::string& parent, int depth,
                  std::vector<std::string>& children) {
    auto& resting = resting_[session.id];
    const bool reuses = !resting.empty() && below(3) > 0;
    const auto child = children.emplace_back(reuses ? resting.back() : fresh("child"));
    if (reuses) resting.pop_back();
    expected[parent] +=
        "use " + call +
        R"( Agent {"description":"","prompt":"go","subagent_type":"general-purpose"})" + "\nok " +
        call + " \"report\"\n";
    const auto state = "'input':{'prompt':'go'},'metadata':{'sessionId':'" + child + "'},'status':";
    auto events = run(child, call, depth + 1);
    events.insert(events.begin() + (names_children_late_ ? below(events.size()) : 0),
                  session.tool(message, call, "task", state + "'running'"));
    if (!reuses) events.insert(events.begin(), session_events{child}.created(session.id));
    events.push_back(session.tool(
        message, call, "task",
        state + "'completed','output':'report','time':{'end':" + std::to_string(++clock) + '}'));
    return events;
  }

  std::mt19937 random_;
  bool names_children_late_;
  std::map<std::string, std::vector<std::string>> resting_;
};

/// Parallel calls may begin and end in any order, which `broken_rule` watches over.
std::string with_calls_sorted(const std::map<std::string, std::string>& agents) {
  std::string out;
  for (const auto& [parent, lines] : agents) {
    out.append("== ").append(parent).append("\n");
    std::vector<std::string> calls;
    for (std::size_t at = 0, end = 0; at < lines.size(); at = end) {
      end = lines.find('\n', at) + 1;
      const auto line = lines.substr(at, end - at);
      const bool is_prose = line.starts_with("text") || line.starts_with("thinking");
      if (!is_prose) calls.push_back(line);
      if (!is_prose && end < lines.size()) continue;
      std::ranges::sort(calls);
      for (const auto& call : std::exchange(calls, {})) out += call;
      if (is_prose) out += line;
    }
  }
  return out;
}

void require_faithful(const chat_messages& messages, const playwright& author, unsigned seed) {
  const auto label = "seed " + std::to_string(seed) + ": ";
  CAF_REQUIRE_EQUAL(label + broken_rule(messages), label);
  CAF_REQUIRE_EQUAL(label + with_calls_sorted(outline_by_agent(messages)),
                    label + with_calls_sorted(author.expected));
  CAF_REQUIRE(std::ranges::all_of(messages, [](auto& each) { return each.session_id == "top"; }));
  const auto& result = std::get<turn_result>(messages.back().body);
  CAF_REQUIRE(!result.is_error);
  CAF_REQUIRE_EQUAL(result.usage.input, 10 * author.replies);
  CAF_REQUIRE_EQUAL(result.cost_usd, 0.5 * static_cast<double>(author.replies));
}

}  // namespace

CAF_TEST(each agent keeps its own messages however sessions interleave) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    playwright author{seed, true};
    protocol::opencode_normaliser normaliser{"top"};
    for (int turn = 0; turn < 2; ++turn) {
      normaliser.begin_turn(std::chrono::milliseconds{author.clock});
      require_faithful(feed(normaliser, author.turn()), author, seed);
    }
  }
}

CAF_TEST(recovery gives exactly what a lost event stream missed) {
  for (unsigned seed = 100; seed < 130; ++seed) {
    playwright author{seed, false};
    protocol::opencode_normaliser normaliser{"top"};
    event_list stored;
    for (int turn = 0; turn < 2; ++turn) {
      normaliser.begin_turn(std::chrono::milliseconds{++author.clock});
      const auto events = author.turn();
      // The stream is lost, a new one connects, and then the questions are answered.
      std::array<event_list::const_iterator, 3> cuts;
      for (auto& cut : cuts) cut = events.begin() + author.below(events.size() + 1);
      std::ranges::sort(cuts);
      auto messages = feed(normaliser, {events.begin(), cuts[0]});
      stored += event_list{events.begin(), cuts[2]};
      messages += normaliser.recover(snapshot_after(stored, normaliser));
      messages += feed(normaliser, {cuts[1], events.end()});
      stored += event_list{cuts[2], events.end()};
      require_faithful(messages, author, seed);
    }
  }
}
