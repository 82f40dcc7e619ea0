#pragma once

#include <memory>

#include "actors/caf/frame_channel.hpp"
#include "transports/io/reactor.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::services {

/// A channel over a connected local socket, for a bridge whose executor is `io`. All its frames
/// keep their order, whatever their stream.
std::shared_ptr<actors::frame_channel> make_socket_frame_channel(transports::reactor& io,
                                                                 transports::unique_fd socket);

}  // namespace troupe::services
