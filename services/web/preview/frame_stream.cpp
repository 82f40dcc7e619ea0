#include "services/web/preview/frame_stream.hpp"

#include "protocol/text/base64.hpp"
#include "services/web/preview/page_scripts.hpp"

namespace troupe::web {

frame_stream::~frame_stream() {
  for (const auto& asked : readers_) asked->fail({errc::usage, "that tab has been closed"});
}

void frame_stream::set_casting(bool is_on) {
  if (std::exchange(is_casting_, is_on) == is_on) return;
  if (!is_on) return devtools_.call(session_, "Page.stopScreencast");
  devtools_.call(session_, "Page.startScreencast", R"({"format":"jpeg","quality":85})");
}

void frame_stream::refresh() {
  if (!is_casting_) return;
  set_casting(false);
  set_casting(true);
}

void frame_stream::read(const request_ptr& asked) {
  asked->texts("codecs");
  set_casting(true);
  if (number_ > asked->number("after")) return answer(asked);
  std::erase_if(readers_, [](const request_ptr& each) { return !each->is_open(); });
  readers_.push_back(asked);
}

void frame_stream::on_frame(protocol::json_view params) {
  constexpr std::uint64_t most_untaken = 3;
  devtools_.call(session_, "Page.screencastFrameAck",
                 protocol::object_writer{}.raw("sessionId", params["sessionId"].text()).str());
  auto picture = params["data"].string().value_or("");
  if (latest_ && *latest_ == picture) return;
  latest_ = std::make_shared<const std::string>(std::move(picture));
  page_scale_ = params["metadata"]["pageScaleFactor"].text();
  ++number_;
  for (const auto& asked : std::exchange(readers_, {}))
    if (asked->is_open()) answer(asked);
  if (number_ - last_taken_ >= most_untaken) set_casting(false);
  // Chromium drops frames while it is busy, and the last one may be among them.
  settle_.set_in(milliseconds{200}, [this] { refresh(); });
}

void frame_stream::answer(const request_ptr& asked) {
  last_taken_ = number_;
  const auto send = [asked, jpeg = latest_, number = number_,
                     scale = page_scale_](const result<json_text>& video) {
    const auto chunk = video ? protocol::json_view{*video} : protocol::json_view{};
    const auto data = chunk["data"].string();
    asked->reply(protocol::object_writer{}
                     .count("number", number)
                     .raw("scale", scale)
                     .string("codec", chunk["codec"].string().value_or(""))
                     .boolean("isKey", chunk["isKey"].is_true())
                     .str(),
                 protocol::from_base64(data ? *data : *jpeg).value_or(""));
  };
  const auto codecs = asked->texts("codecs");
  if (codecs.empty() || encoder_.empty()) return send(json_text{});
  const auto stream = asked->who.id + (*asked)["stream"].string().value_or("");
  devtools_.evaluate(
      encoder_,
      javascript_call(page_scripts::encode_frame,
                      {protocol::json_string(stream), '"' + *latest_ + '"',
                       protocol::array_of(codecs), asked->flag("needsKey") ? "true" : "false"}),
      send);
}

}  // namespace troupe::web
