#include "decode.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <stdexcept>
#include <string>

namespace generate {
namespace {

using namespace sn::indexing;

// The argmax of logits plus Gumbel noise is a draw from their softmax, and needs no running sum.
Array sample(const Array& logits, const Request& request, sn::random::Generator& rng) {
  if (request.temperature == 0) return argmax(logits);
  const auto draw = [&](const Array& among) {
    const Array noise = rng.gumbel(0, request.temperature, among.shape(), sn::float32);
    return argmax(among + noise);
  };
  if (request.top_k == 0 || request.top_k >= logits.size()) return draw(logits);
  const auto [likeliest, tokens] = topk(logits, request.top_k);
  return tokens(draw(likeliest));
}

// All that changes from one step to the next stays on the device, so a step waits for nothing.
struct State {
  Array tokens, at;  // What to feed next, and its positions.
  Array history;     // At each position, the token that was chosen to follow it.
  Arrays cache;

  static State from(const Arrays& all) {
    return {all[0], all[1], all[2], {all.begin() + 3, all.end()}};
  }
  Arrays flattened() const {
    Arrays all{tokens, at, history};
    all.insert(all.end(), cache.begin(), cache.end());
    return all;
  }
};

// Its compiled step is recorded twice: for the prompt, and for one token.
class Generation {
 public:
  Generation(const Model& model, const Request& request, std::int64_t steps)
      : model_(model),
        request_(request),
        rng_(request.seed),
        last_(std::ssize(request.prompt) - 1) {
    // Round capacities let other requests find their kernels in the cache on disk.
    constexpr std::int64_t unit = 256;
    const std::int64_t length = last_ + 1, capacity = (last_ + steps + unit - 1) / unit * unit;
    state_ = State{sn::from_host(request.prompt, {length}), sn::arange(length),
                   sn::zeros({capacity}, sn::int64), model.empty_cache(capacity)}
                 .flattened();
    sn::eval(state_);
  }

  // The next `n` tokens, for which the host waits once.
  Tokens next(std::int64_t n) {
    for (std::int64_t i = 0; i < n; ++i) {
      state_ = step_(state_);
      sn::eval(state_);
    }
    last_ += n;
    return State::from(state_).history(Slice{last_ - n, last_}).to_vector<std::int64_t>();
  }

 private:
  State step(State now) {
    const Array token = sample(model_.logits(now.tokens, now.at, now.cache), request_, rng_);
    const Array last = now.at(Slice{-1, _});
    now.history.at(last) = token;
    return {reshape(token, {1}), last + 1, now.history, now.cache};
  }

  const Model& model_;
  const Request& request_;
  sn::random::Generator rng_;
  std::int64_t last_;  // The position of the last token to feed next.
  Arrays state_;
  sn::Compiled step_ =
      sn::compile([this](const Arrays& all) { return step(State::from(all)).flattened(); });
};

}  // namespace

void check(const Request& request, const Config& config) {
  using std::to_string;
  const auto require = [](bool holds, const std::string& otherwise) {
    if (!holds) throw std::invalid_argument(otherwise);
  };
  require(!request.prompt.empty(), "the prompt needs at least one token");
  require(std::ssize(request.prompt) <= config.context,
          "the prompt has " + to_string(request.prompt.size()) +
              " tokens, but the model's context holds " + to_string(config.context));
  for (const std::int64_t token : request.prompt) {
    require(token >= 0 && token < config.vocabulary,
            "token " + to_string(token) + " is not in the vocabulary, whose ids are 0 to " +
                to_string(config.vocabulary - 1));
  }
  require(request.max_tokens > 0, "the number of tokens must be positive");
  require(request.temperature >= 0 && std::isfinite(static_cast<float>(request.temperature)),
          "the temperature must be finite, and not negative");
  require(request.top_k >= 0, "top-k must not be negative");
}

Outcome decode(const Model& model, const Request& request,
               const std::function<void(std::int64_t)>& emit) {
  check(request, model.config);
  const std::int64_t room = model.config.context - std::ssize(request.prompt) + 1;
  const std::int64_t steps = std::min(request.max_tokens, room);
  const Tokens ends = request.ignores_end ? Tokens() : model.config.end_tokens;
  // A GPU idles while the host reads tokens, so it takes several at once, and may run past the end.
  const std::int64_t burst = model.embedding.device().is_cpu() ? 1 : 16;
  constexpr std::int64_t compiling_steps = 2;

  Generation generation(model, request, steps);
  std::chrono::steady_clock::time_point start;
  double rate = 0;
  for (std::int64_t done = 0; done < steps;) {
    const Tokens fresh =
        generation.next(std::min(done == 0 ? compiling_steps : burst, steps - done));
    const auto now = std::chrono::steady_clock::now();
    done += std::ssize(fresh);
    if (done <= compiling_steps) {
      start = now;
    } else {
      const std::chrono::duration<double> taken = now - start;
      rate = static_cast<double>(done - compiling_steps) / taken.count();
    }
    for (const std::int64_t token : fresh) {
      emit(token);
      if (std::ranges::count(ends, token) > 0) return {Ending::end_token, rate};
    }
  }
  return {steps < request.max_tokens ? Ending::context : Ending::max_tokens, rate};
}

}  // namespace generate
