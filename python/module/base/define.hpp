// Defines Python functions whose C++ bodies run without the GIL.
#pragma once

#include <tuple>

#include "python/module/base/backlog.hpp"
#include "python/module/base/convert.hpp"

namespace sinter::python {

/// An argument that is still to be loaded as a `T`, and a result that was cast from one.
template <class T>
struct In {
  nb::handle object;
};
template <class T>
struct Out {
  nb::object object;
};

template <class T>
Out<T> out(T value) {
  return {cast(std::move(value))};
}

}  // namespace sinter::python

namespace nanobind::detail {

template <class T>
struct type_caster<sinter::python::In<T>> {
  NB_TYPE_CASTER(sinter::python::In<T>, sinter::python::Convert<T>::accepts())
  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = source;
    return true;
  }
};

template <class T>
struct has_arg_defaults<sinter::python::In<T>> : std::bool_constant<sinter::python::takes_none<T>> {
};

template <class T>
struct type_caster<sinter::python::Out<T>> {
  NB_TYPE_CASTER(sinter::python::Out<T>, sinter::python::Convert<T>::gives())
  static handle from_cpp(Value result, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return result.object.release();
  }
};

}  // namespace nanobind::detail

namespace sinter::python {

/// The names and defaults in a list of parameters as Python writes it, such as "x, axis=None".
class Parameters {
 public:
  Parameters(const char* list, std::size_t count);
  nb::arg_v operator[](std::size_t place) const;

 private:
  std::vector<std::string> names_;
  std::vector<nb::object> defaults_;
};

template <class T>
struct Declared {
  using Type = In<T>;
  static nb::handle object_in(In<T> argument) { return argument.object; }
};
template <class T>
struct Declared<Rest<T>> {
  using Type = nb::args;
  static nb::handle object_in(const nb::args& arguments) { return arguments; }
};

/// `function` as nanobind should call it. Functions of one signature share the code.
template <class Result, class... Arguments>
auto bound(Result (*function)(Arguments...)) {
  return [function](typename Declared<std::remove_cvref_t<Arguments>>::Type... given) {
    const std::array<nb::handle, sizeof...(Arguments)> objects{
        Declared<std::remove_cvref_t<Arguments>>::object_in(given)...};
    const auto arguments = [&] {
      const Neighbours neighbours(objects);
      return std::tuple<std::remove_cvref_t<Arguments>...>{load<std::remove_cvref_t<Arguments>>(
          Declared<std::remove_cvref_t<Arguments>>::object_in(given))...};
    }();
    tend_backlog();
    const auto call = [&] { return std::apply(function, arguments); };
    if constexpr (std::is_void_v<Result>) {
      without_gil(call);
    } else {
      return out(without_gil(call));
    }
  };
}

template <bool is_method, class Result, class... Arguments>
void define_in(nb::handle scope, const char* name, const char* list, const char* doc,
               Result (*function)(Arguments...)) {
  const Parameters parameters(list, sizeof...(Arguments));
  [&]<std::size_t... place>(std::index_sequence<place...>) {
    if constexpr (is_method) {
      nb::cpp_function_def(bound(function), nb::scope(scope), nb::name(name), nb::is_method(), doc,
                           parameters[place + 1]...);
    } else {
      nb::cpp_function_def(bound(function), nb::scope(scope), nb::name(name), doc,
                           parameters[place]...);
    }
  }(std::make_index_sequence<sizeof...(Arguments) - is_method>());
}

/// Defines a function of a module, from a function or a lambda that captures nothing.
template <class Function>
void define(nb::handle module, const char* name, const char* parameters, const char* doc,
            Function function) {
  define_in<false>(module, name, parameters, doc, +function);
}

/// Likewise for a class. The first parameter is the object.
template <class Function>
void define_method(nb::handle type, const char* name, const char* parameters, const char* doc,
                   Function function) {
  define_in<true>(type, name, parameters, doc, +function);
}

/// Defines a function that is a method of arrays too.
template <class Function>
void define_with_method(nb::handle module, const char* name, const char* parameters,
                        const char* doc, Function function) {
  define(module, name, parameters, doc, function);
  define_method(Variable::type, name, parameters, doc, function);
}

using Int = std::int64_t;
using MaybeInt = std::optional<std::int64_t>;
using MaybeDouble = std::optional<double>;
using MaybeArray = std::optional<Array>;
using MaybeOperand = std::optional<Operand>;
using MaybeDType = std::optional<DType>;
using MaybeDevice = std::optional<Device>;
using MaybeShape = std::optional<Shape>;
using String = std::string;

}  // namespace sinter::python
