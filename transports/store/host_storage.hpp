#pragma once

// Keeps tokens and cached tools in a host's own `key_value_store`.

#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include <troupe/key_value_store.hpp>

#include "transports/store/tool_cache.hpp"

namespace troupe::transports {

/// Calls a host's `key_value_store`, and turns what that throws or fails with into an error that
/// names it. Thread-safe; every call may block.
class host_storage {
 public:
  /// `option` is the field of `host_options`. `on_problem` is told of each new problem.
  host_storage(std::shared_ptr<key_value_store> values, std::string option,
               std::function<void(const std::string&)> on_problem)
      : values_(std::move(values)),
        option_(std::move(option)),
        on_problem_(std::move(on_problem)) {}

  result<std::string> get(const std::string& key);
  /// An empty value erases.
  result<void> set(const std::string& key, const std::string& value);

  /// Equal for the hosts that share one `key_value_store`.
  const void* identity() const { return values_.get(); }

 private:
  template <class Step>
  auto attempt(const char* failed_to, std::string& last_problem, Step step) -> decltype(step());

  const std::shared_ptr<key_value_store> values_;
  const std::string option_;
  const std::function<void(const std::string&)> on_problem_;
  std::mutex mutex_;
  std::string read_problem_;
  std::string write_problem_;
};

/// Has one value for each server. Its calls must not overlap.
class host_tool_cache final : public tool_cache {
 public:
  host_tool_cache(std::shared_ptr<key_value_store> values,
                  std::function<void(const std::string&)> on_problem)
      : storage_(std::move(values), "tool_cache", std::move(on_problem)) {}

  server_record load_server(const std::string& server, std::chrono::milliseconds max_age) override;
  void save_era(const std::string& server, const std::string& era) override {
    save(server, {{"era", era}});
  }
  void save_tools(const std::string& server, const std::string& tools,
                  const std::string& instructions) override {
    save(server, {{"tools", tools}, {"instructions", instructions}});
  }
  void save_lists(const std::string& server, const std::string& lists) override {
    save(server, {{"lists", lists}});
  }

 private:
  json_text read(const std::string& server);
  void save(const std::string& server,
            std::initializer_list<std::pair<std::string_view, std::string_view>> fields);

  host_storage storage_;
};

}  // namespace troupe::transports
