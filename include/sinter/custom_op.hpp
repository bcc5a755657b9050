// Elementwise operations of your own.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// The most operands that a `CustomOp` can have.
inline constexpr std::size_t max_custom_operands = 16;

/// The partial derivatives of a `CustomOp`, one for each operand, given those and the result.
using CustomDerivative =
    std::function<std::vector<Array>(const std::vector<Array>& operands, const Array& result)>;

namespace detail {

using AnyFunction = void (*)();
using CustomLoop = void (*)(AnyFunction, void* results, const void* const* inputs,
                            std::int64_t count);

struct CustomDefinition {
  std::string_view name;
  std::span<const std::string_view> parameters;
  std::string_view expression;
  std::span<const DType> dtypes;  ///< The parameters', and then the result's.
  AnyFunction function;
  CustomLoop loop;
};

const void* define_custom(const CustomDefinition& definition);
Array apply_custom(const void* defined, std::span<const Operand> operands,
                   const CustomDerivative& derivative);

}  // namespace detail

template <class Signature>
class CustomOp;

/// An elementwise operation made of a CUDA expression, which fuses like any other. Its types are
/// `bool`, integers, `float` and `double`. It must be pure, and safe on any values, even zeros.
template <Element Result, Element... Parameters>
class CustomOp<Result(Parameters...)> {
  static constexpr std::size_t arity = sizeof...(Parameters);
  static_assert(arity >= 1 && arity <= max_custom_operands, "an op takes 1 to 16 operands");
  static_assert((std::is_arithmetic_v<Result> && ... && std::is_arithmetic_v<Parameters>),
                "pass a complex number as its two parts");

 public:
  using Function = Result (*)(Parameters...);

  /// `expression` is in terms of `parameters`, and `on_cpu` does the same for arrays on the CPU.
  /// An expression that does not compile throws `ValueError`, with NVRTC's message. Only an op that
  /// has a `derivative` can be differentiated.
  CustomOp(std::string_view name, const std::array<std::string_view, arity>& parameters,
           std::string_view expression, Function on_cpu = nullptr, CustomDerivative derivative = {})
      : defined_(detail::define_custom({name, parameters, expression, dtypes,
                                        reinterpret_cast<detail::AnyFunction>(on_cpu), loop})),
        derivative_(std::move(derivative)) {}

  /// Applies it to arrays and numbers, which broadcast and convert to the parameters' types.
  Array operator()(const std::conditional_t<true, Operand, Parameters>&... operands) const {
    return detail::apply_custom(defined_, std::array<Operand, arity>{operands...}, derivative_);
  }

 private:
  static constexpr std::array<DType, arity + 1> dtypes{dtype_of<Parameters>..., dtype_of<Result>};

  static void loop(detail::AnyFunction any, void* results, const void* const* inputs,
                   std::int64_t count) {
    [&]<std::size_t... place>(std::index_sequence<place...>) {
      for (std::int64_t i = 0; i < count; ++i) {
        static_cast<Result*>(results)[i] =
            reinterpret_cast<Function>(any)(static_cast<const Parameters*>(inputs[place])[i]...);
      }
    }(std::make_index_sequence<arity>());
  }

  const void* defined_;
  CustomDerivative derivative_;
};

}  // namespace sinter
#pragma GCC visibility pop
