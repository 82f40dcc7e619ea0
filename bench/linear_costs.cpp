// Checks that time grows linearly with the size of the input, up to the limits. Sixteen times the
// size would take 256 times as long if it were quadratic. `scripts/bench` runs this and CTest does
// not, because even processor time varies on a busy machine.

#include <ctime>

#include "protocol/http/response_message_splitter.hpp"
#include "protocol/wire/line_framer.hpp"
#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

void check_linear(std::size_t size, const std::function<void(std::size_t)>& work) {
  const auto seconds_for = [&](std::size_t amount) {
    const auto began = std::clock();
    work(amount);
    return static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC;
  };
  const auto small = seconds_for(size / 16);
  const auto large = seconds_for(size);
  CAF_MESSAGE(small << " s and " << large << " s");
  CAF_CHECK_LESS(large, 64 * small);
}

std::string reply_of_size(std::size_t bytes) {
  return R"({"jsonrpc":"2.0","id":1,"result":{"t":")" + std::string(bytes, 'x') + "\"}}";
}

void in_small_pieces(std::string_view bytes, const std::function<void(std::string_view)>& take) {
  constexpr std::size_t piece = 64;
  for (std::size_t at = 0; at < bytes.size(); at += piece) take(bytes.substr(at, piece));
}

/// All of these collide in the catalog, which spells each sign as an underscore.
std::string name_in_signs(std::size_t number) {
  auto name = std::to_string(100'000 + number);
  for (auto& digit : name) digit = ".,;:!?@#$%"[digit - '0'];
  return name;
}

}  // namespace

CAF_TEST(a line that arrives in small pieces costs by its length) {
  check_linear(std::size_t{4} << 20, [](std::size_t bytes) {
    protocol::line_framer framer{limits{}.message_bytes, limits{}.nesting_depth};
    std::vector<protocol::frame> frames;
    in_small_pieces(reply_of_size(bytes) + '\n',
                    [&](std::string_view piece) { framer.feed(piece, frames); });
    CAF_CHECK_GREATER(frames.at(0).text.text().size(), bytes);
  });
}

CAF_TEST(an event that arrives in small pieces costs by its length) {
  check_linear(std::size_t{4} << 20, [](std::size_t bytes) {
    protocol::response_message_splitter framer{true, {}};
    in_small_pieces("data: " + reply_of_size(bytes) + "\n\n",
                    [&](std::string_view piece) { framer.feed(piece); });
    CAF_CHECK_GREATER(framer.take_frames().at(0).text.text().size(), bytes);
  });
}

CAF_TEST_FIXTURE_SCOPE(cost_tests, stage)

CAF_TEST(the longest list of tools costs by its length even if all names collide) {
  auto& peer = add("peer");
  start();
  check_linear(limits{}.list_items, [&](std::size_t count) {
    peer.on["tools/list"] = [&peer, count](const json& request) {
      auto line = R"({"jsonrpc":"2.0","id":)" + request["id"].dump() + R"(,"result":{"tools":[)";
      for (std::size_t number = 0; number < count; ++number)
        line.append(number == 0 ? "" : ",")
            .append(R"({"inputSchema":{"type":"object"},"name":")")
            .append(name_in_signs(number))
            .append("\"}");
      peer.send_line(line + "]}}");
    };
    get(host->refresh(list_kind::tools)).value();
    CAF_CHECK_EQUAL(host->main_scope().tools().size(), count);
  });
}

CAF_TEST_FIXTURE_SCOPE_END()
