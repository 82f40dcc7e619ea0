#include "bench/common/workload.hpp"

#include <stdexcept>

#include "bench/common/scan.hpp"

namespace troupe::bench {

workload workload::parse(char** argv, flag_table own) {
  workload load;
  own.insert({{"-n", &load.calls},
              {"-c", &load.in_flight},
              {"-s", &load.bytes},
              {"--warmup", &load.warmup},
              {"--seconds", &load.seconds},
              {"--timeout", &load.timeout},
              {"--blob", &load.blob},
              {"--settle", &load.settle},
              {"--min-tools", &load.min_tools}});
  load.command = parse_flags(argv, own);
  if (load.calls == 0 || load.in_flight == 0 || load.bytes == 0 || load.seconds == 0 ||
      load.timeout == 0) {
    throw std::invalid_argument("-n, -c, -s, --seconds and --timeout must be above zero");
  }
  return load;
}

tally::tally(const workload& load) : blob_(load.blob), filler_(load.bytes, 'x') {}

std::string tally::tag(long call) const {
  return blob_ ? std::string{} : (std::to_string(call) + '-').substr(0, filler_.size());
}

void tally::append_arguments(long call, std::string& out) const {
  if (blob_) {
    out.append(R"({"bytes":)").append(std::to_string(filler_.size())).append("}");
  } else {
    const auto start = tag(call);
    out.append(R"({"text":")").append(start).append(filler_, start.size()).append(R"("})");
  }
}

void tally::record(long call, std::string_view result, double seconds) {
  const auto block = scan::items(scan::member(result, "content")).next();
  const auto text = scan::unquote(scan::member(block, "text"));
  const auto start = tag(call);
  if (text.starts_with(start) &&
      text.substr(start.size()) == std::string_view{filler_}.substr(start.size()) &&
      scan::member(result, "isError") != "true") {
    pass(seconds);
  } else {
    fail(result);
  }
}

void tally::fail(std::string_view reason) {
  if (errors_++ == 0) first_error_ = reason.substr(0, 200);
}

}  // namespace troupe::bench
