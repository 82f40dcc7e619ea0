// Here rather than with the host, because a program that only serves also uses `pending`.

#include <troupe/pending.hpp>

namespace troupe::detail {

error would_deadlock() {
  return {errc::usage,
          "cannot wait inside a callback, or while so many handlers wait; the operation goes on, "
          "so use then or co_await",
          delivery::may_have_run};
}

}  // namespace troupe::detail
