#include "tests/chat/support/puppet.hpp"

#include "tests/support/process_watch.hpp"

namespace troupe::test {

class puppet::session final : public engine_session {
 public:
  session(puppet& owner, call opened) : owner_(owner), opened_(std::move(opened)) {}
  ~session() override { note("end"); }

  void prompt(const chat_prompt& prompt) override {
    if (prompt.text == "throw") throw std::runtime_error{"no more strings"};
    if (!prompt.text.starts_with("echo ")) return note("prompt " + prompt.text);
    opened_.write(text_block{prompt.text.substr(5)});
    opened_.finish();
  }

  void cancel() override { note("cancel"); }

  void answer(const chat_request& request, const chat_answer& answer) override {
    note((answer.allow ? "allow " : "deny ") + request.id);
  }

  void list_models(const std::function<void(std::vector<model_info>)>& done) override {
    done({{"glove", "Glove"}});
  }

 private:
  void note(std::string what) { owner_.note({std::move(what), opened_.setup, opened_.output}); }

  puppet& owner_;
  const call opened_;
};

std::unique_ptr<engine_session> puppet::open(engine_setup setup,
                                             std::shared_ptr<engine_output> output) {
  return std::make_unique<session>(*this, call{{}, std::move(setup), std::move(output)});
}

void puppet::note(call made) {
  const std::lock_guard lock{mutex_};
  calls_.push_back(std::move(made));
  changed_.notify_all();
}

puppet::call puppet::expect(const std::string& what) {
  std::unique_lock lock{mutex_};
  if (!changed_.wait_for(lock, patience, [this] { return !calls_.empty(); }))
    throw std::runtime_error{"the engine never got " + what};
  auto next = std::move(calls_.front());
  calls_.pop_front();
  if (next.what != what) throw std::runtime_error{"the engine got " + next.what + ", not " + what};
  return next;
}

puppet::call puppet::expect_after_ends(const std::string& what) {
  {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, patience, [this] {
      std::erase_if(calls_, [](const call& each) { return each.what == "end"; });
      return !calls_.empty();
    });
  }
  return expect(what);
}

void puppet_show::restart() {
  chats.reset();
  host.emplace(setup, host_options{.store = store});
  engine = std::make_shared<puppet>();
  chats.emplace(*host, chats_options{{{"puppet", engine}}});
}

chat puppet_show::start_as(const std::string& name, const std::string& script) {
  auto& program = setup.settings.engines[name].command;
  program = home.write(name, "#!/bin/sh\n" + script);
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  restart();
  return start({.engine = name});
}

chat puppet_show::start(chat_options options) {
  if (options.engine.empty()) options.engine = "puppet";
  return chats->start(std::move(options)).get().value();
}

}  // namespace troupe::test
