#include "transports/threads/closable_executor.hpp"

#include <string>
#include <vector>

#include "tests/support/test.hpp"

CAF_TEST(nothing passes a gate after its last task) {
  std::vector<std::function<void()>> queue;
  troupe::transports::closable_executor gate{[&](auto task) { queue.push_back(std::move(task)); }};
  std::string ran;
  CAF_CHECK(gate.post([&] { ran += "first "; }));
  gate.close([&] { ran += "last"; });
  CAF_CHECK(!gate.post([&] { ran += " late"; }));
  gate.close([&] { ran += " again"; });
  for (const auto& task : queue) task();
  CAF_CHECK_EQUAL(ran, "first last");
}
