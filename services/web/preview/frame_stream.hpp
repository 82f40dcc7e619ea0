#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "services/web/page_request.hpp"
#include "services/web/preview/devtools_connection.hpp"
#include "transports/io/timer.hpp"

namespace troupe::web {

/// One tab's pictures. A viewer asks for each and gets the newest, and Chromium makes none while no
/// viewer takes them. Lives on the reactor's thread.
class frame_stream {
 public:
  /// `encoder` names the session of the page that encodes video, and is empty while there is none.
  frame_stream(transports::reactor& io, devtools_connection& devtools, std::string session,
               const std::string& encoder)
      : devtools_(devtools), session_(std::move(session)), encoder_(encoder), settle_(io) {}
  ~frame_stream();

  /// Answers with a frame whose number is above `after`: as video if the request offers `codecs`
  /// and one of them works, and otherwise as JPEG.
  void read(const request_ptr& asked);
  void on_frame(protocol::json_view params);
  /// Asks Chromium for a fresh frame, if somebody is watching.
  void refresh();

 private:
  void answer(const request_ptr& asked);
  void set_casting(bool is_on);

  devtools_connection& devtools_;
  const std::string session_;
  const std::string& encoder_;
  /// A JPEG in base64.
  std::shared_ptr<const std::string> latest_;
  std::string page_scale_ = "1";
  std::uint64_t number_ = 0;
  std::uint64_t last_taken_ = 0;
  bool is_casting_ = false;
  std::vector<request_ptr> readers_;
  transports::timer settle_;
};

}  // namespace troupe::web
