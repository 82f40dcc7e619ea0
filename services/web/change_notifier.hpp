#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "services/web/page_request.hpp"

namespace troupe::web {

/// Tells the pages which topics have changed, such as `chats` or `people`. A page then asks again
/// for what it shows of them. Lives on the reactor's thread.
class change_notifier {
 public:
  std::uint64_t revision() const { return revision_; }

  void announce(const std::string& topic);
  /// Answers with `{"revision", "topics"}` once there is a change after the revision `after`.
  void await(const request_ptr& asked);

 private:
  void answer(page_request& asked) const;

  std::uint64_t revision_ = 0;
  std::map<std::string, std::uint64_t> changed_at_;
  std::vector<request_ptr> waiting_;
};

}  // namespace troupe::web
