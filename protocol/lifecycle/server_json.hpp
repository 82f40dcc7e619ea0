#pragma once

#include <troupe/status.hpp>

#include "protocol/json/view.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::protocol {

/// A server as in all JSON output. The caller may add members.
object_writer server_json(const server_info& server);
/// The reverse, except that an error keeps only its message.
server_info server_in(json_view item);

/// The reverse of `to_string`.
errc errc_named(std::string_view name);

}  // namespace troupe::protocol
