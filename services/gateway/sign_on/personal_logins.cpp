#include "services/gateway/sign_on/personal_logins.hpp"

#include "protocol/text/text.hpp"

namespace troupe::serving {

template <class Step, class Done>
void personal_logins::run(Step step, Done done) {
  const auto resource = context_.settings.oidc
                            ? protocol::protected_resource::of(context_.settings)
                            : error{errc::config, "the gateway has no single sign-on"};
  work_.run(
      [backend = backend_, resource,
       step](const std::stop_token& stop) -> std::invoke_result_t<Step, login_flow> {
        if (!resource) return resource.error();
        return step(login_flow{backend, *resource, stop});
      },
      std::move(done));
}

void personal_logins::offer(std::uint64_t person, const std::string& server,
                            std::function<void(const result<std::optional<login_offer>>&)> done) {
  run([person, server](login_flow flow) { return flow.offer(person, server); }, std::move(done));
}

void personal_logins::check(const login_offer& offered, std::function<void(bool)> done) {
  work_.run([tokens = backend_.tokens, key = offered.key](
                const std::stop_token&) { return oauth::stored_token(*tokens, key); },
            [this, earlier = offered.earlier_login,
             done = std::move(done)](const result<protocol::bearer>& stored) {
              const bool is_made = stored && !stored->token.empty() && stored->login != earlier;
              if (is_made) backend_.announce();
              done(is_made);
            });
}

void personal_logins::serve(const std::string& path, const transports::inbound_request& request,
                            const std::shared_ptr<transports::response_writer>& response) {
  // Anybody can ask for these pages, and refreshes need the same pool.
  constexpr std::size_t most_open_pages = 128;
  if (open_pages_ >= most_open_pages)
    return response->respond(
        transports::plain_response(503, "too many logins are under way; reload this page"));
  ++open_pages_;
  response->headers.insert(response->headers.end(), {{"Cache-Control", "no-store"},
                                                     {"Referrer-Policy", "no-referrer"},
                                                     {"X-Content-Type-Options", "nosniff"}});
  run([path, request](login_flow flow) { return flow.serve(path, request); },
      [this, response](const result<transports::outbound_response>& page) {
        --open_pages_;
        if (page) return response->respond(*page);
        const auto& failure = page.error();
        const auto cause = failure.message.substr(0, failure.message.find('\n'));
        if (failure.code != errc::usage) context_.warn("a person's login failed: " + cause);
        const int status = failure.code == errc::usage    ? 400
                           : failure.code == errc::denied ? 403
                                                          : 502;
        response->respond(transports::plain_response(status, "The login failed: " + cause + '.'));
      });
}

}  // namespace troupe::serving
