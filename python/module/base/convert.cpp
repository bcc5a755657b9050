#include "python/module/base/convert.hpp"

#include <algorithm>

#include "python/module/base/backlog.hpp"

namespace sinter::python {
namespace {

nb::object owned(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

bool is_numpy_scalar(nb::handle object) {
  static const nb::handle generic =
      nb::object(nb::module_::import_("numpy").attr("generic")).release();
  return nb::isinstance(object, generic);
}

// Beyond 64 bits it is a double, as it is beside one of NumPy's floats.
Scalar integer_in(nb::handle integer) {
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow == 0) return value;
  if (std::uint64_t large = 0; nb::try_cast(integer, large)) return large;
  return load<double>(integer);
}

thread_local constinit std::span<const nb::handle> neighbours;

std::optional<Device> device_of_neighbours() {
  for (const nb::handle argument : neighbours) {
    if (const Variable* variable = Variable::in(argument)) return variable->value().device();
  }
  return std::nullopt;
}

Array converted(nb::handle object, std::optional<Device> device = device_of_neighbours(),
                std::optional<DType> dtype = {}) {
  using namespace nb::literals;
  const nb::object array =
      helper("_creation", "asarray")(object, cast(dtype), "device"_a = cast(device));
  return Variable::in(array)->value();
}

void refuse_derivative(nb::handle object) {
  const Variable* variable = Variable::in(object);
  if (variable && carries_derivative(variable->value()))
    throw DTypeError("this parameter is a number, through which no derivative can pass");
}

// NumPy's scalars have dtypes of their own, as 0-d arrays do.
std::optional<Scalar> weak_number_in(nb::handle object) {
  const bool is_usual = PyFloat_CheckExact(object.ptr()) || PyLong_CheckExact(object.ptr());
  return is_usual || !is_numpy_scalar(object) ? number_in(object) : std::nullopt;
}

}  // namespace

void refuse(nb::handle object, const char* expected) {
  PyErr_Format(PyExc_TypeError, "expected %s, but got %s", expected, nb::inst_name(object).c_str());
  throw nb::python_error();
}

std::int64_t clamped_index(nb::handle object) {
  const Py_ssize_t index = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (index == -1 && PyErr_Occurred()) throw nb::python_error();
  return index;
}

bool is_one_integer(nb::handle object) {
  if (PyLong_Check(object.ptr())) return true;
  if (PyTuple_Check(object.ptr()) || PyList_Check(object.ptr())) return false;
  return nb::cast<int>(nb::getattr(object, "ndim", nb::int_(0))) == 0 &&
         PyIndex_Check(object.ptr()) != 0;
}

std::optional<Scalar> number_in(nb::handle object) {
  PyObject* const raw = object.ptr();
  if (PyFloat_Check(raw)) return PyFloat_AS_DOUBLE(raw);
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyLong_Check(raw)) return integer_in(object);
  if (PyComplex_Check(raw))
    return std::complex(PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw));
  if (!is_numpy_scalar(object)) return std::nullopt;
  const nb::object item = object.attr("item")();
  return is_numpy_scalar(item) ? std::nullopt : number_in(item);
}

Operand operand_beside(const Array& neighbour, nb::handle object) {
  if (const Variable* variable = Variable::in(object)) return variable->value();
  const std::optional number = weak_number_in(object);
  if (!number) return converted(object, neighbour.device());
  if (PyLong_Check(object.ptr()) && std::holds_alternative<double>(number->value()) &&
      !isdtype(neighbour.dtype(), {DTypeKind::real_floating, DTypeKind::complex_floating}))
    throw std::overflow_error("the integer is too large for " +
                              std::string(to_string(neighbour.dtype())));
  return *number;
}

Operand values_for(const Array& target, nb::handle object) {
  if (!PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr()))
    return operand_beside(target, object);
  return converted(object, target.device(), target.dtype());
}

Neighbours::Neighbours(std::span<const nb::handle> arguments)
    : outer_(std::exchange(neighbours, arguments)) {}
Neighbours::~Neighbours() { neighbours = outer_; }

Scalar element_of(const Variable& variable) {
  return without_gil([a = evaluated(variable.value())]() -> Scalar {
    if (a.dtype() == bool_) return a.item<bool>();
    if (a.dtype() == uint64) return a.item<std::uint64_t>();
    if (isdtype(a.dtype(), DTypeKind::integral)) return a.item<std::int64_t>();
    if (isdtype(a.dtype(), DTypeKind::real_floating)) return a.item<double>();
    return a.item<std::complex<double>>();
  });
}

nb::tuple items_of(nb::handle object) {
  if (PyUnicode_Check(object.ptr())) refuse(object, "a sequence");
  return nb::borrow<nb::tuple>(owned(PySequence_Tuple(object.ptr())));
}

std::size_t place_among(const std::string& word, std::initializer_list<std::string_view> words) {
  const auto* found = std::ranges::find(words, word);
  if (found != words.end()) return static_cast<std::size_t>(found - words.begin());
  std::string all;
  for (const std::string_view each : words)
    all += (all.empty() ? "'" : ", '") + std::string(each) + "'";
  throw ValueError("expected one of " + all + ", but got '" + word + "'");
}

bool Convert<bool>::load(nb::handle object) {
  const std::optional number = number_in(object);
  if (!number || number->value().index() > 1) refuse(object, "True or False");
  return PyObject_IsTrue(object.ptr()) == 1;
}
nb::object Convert<bool>::cast(bool value) { return nb::bool_(value); }

std::int64_t Convert<std::int64_t>::load(nb::handle object) {
  const Py_ssize_t value = PyNumber_AsSsize_t(object.ptr(), PyExc_ValueError);
  if (value == -1 && PyErr_Occurred()) throw nb::python_error();
  return value;
}
nb::object Convert<std::int64_t>::cast(std::int64_t value) { return nb::int_(value); }

double Convert<double>::load(nb::handle object) {
  refuse_derivative(object);
  const double value = PyFloat_AsDouble(object.ptr());
  if (value == -1 && PyErr_Occurred()) throw nb::python_error();
  return value;
}
nb::object Convert<double>::cast(double value) { return nb::float_(value); }

std::string Convert<std::string>::load(nb::handle object) {
  if (!PyUnicode_Check(object.ptr())) refuse(object, "a str");
  const auto bytes = nb::borrow<nb::bytes>(object.attr("encode")("utf-8", "surrogateescape"));
  return {bytes.c_str(), bytes.size()};
}
nb::object Convert<std::string>::cast(std::string value) {
  return owned(PyUnicode_DecodeUTF8(value.data(), std::ssize(value), "surrogateescape"));
}

std::filesystem::path Convert<std::filesystem::path>::load(nb::handle object) {
  const auto bytes = nb::borrow<nb::bytes>(nb::module_::import_("os").attr("fsencode")(object));
  return std::string(bytes.c_str(), bytes.size());
}

Scalar Convert<Scalar>::load(nb::handle object) {
  refuse_derivative(object);
  if (const Variable* variable = Variable::in(object)) return element_of(*variable);
  if (const std::optional number = number_in(object)) return *number;
  refuse(object, "a number");
}
nb::object Convert<Scalar>::cast(Scalar value) {
  return std::visit(
      []<class T>(T number) {
        if constexpr (std::same_as<T, std::complex<double>>) {
          return owned(PyComplex_FromDoubles(number.real(), number.imag()));
        } else {
          return nb::cast(number);
        }
      },
      value.value());
}

Shape Convert<Shape>::load(nb::handle object) {
  if (is_one_integer(object)) return python::load<std::int64_t>(object);
  if (!nb::isinstance<nb::iterable>(object)) refuse(object, "an int or a sequence of them");
  Shape shape;
  for (const nb::handle extent : items_of(object))
    shape.push_back(python::load<std::int64_t>(extent));
  return shape;
}
nb::object Convert<Shape>::cast(Shape value) {
  nb::object tuple = owned(PyTuple_New(std::ssize(value)));
  for (Py_ssize_t axis = 0; const std::int64_t extent : value)
    PyTuple_SET_ITEM(tuple.ptr(), axis++, nb::int_(extent).release().ptr());
  return tuple;
}

Axes Convert<Axes>::load(nb::handle object) {
  return object.is_none() ? Axes(all_axes) : Axes(python::load<Shape>(object));
}

DType Convert<DType>::load(nb::handle object) {
  if (nb::isinstance<DTypeObject>(object)) return nb::cast<const DTypeObject&>(object).dtype;
  return nb::cast<const DTypeObject&>(helper("_numpy", "dtype_from")(object)).dtype;
}
nb::object Convert<DType>::cast(DType value) {
  static std::array<nb::handle, static_cast<std::size_t>(complex128) + 1> objects;
  nb::handle& object = objects.at(static_cast<std::size_t>(value));
  if (!object) object = nb::cast(DTypeObject{value}).release();
  return nb::borrow(object);
}

Device Convert<Device>::load(nb::handle object) {
  if (nb::isinstance<Device>(object)) return nb::cast<Device>(object);
  if (!PyUnicode_Check(object.ptr())) refuse(object, "a Device, or its name");
  const auto name = python::load<std::string>(object);
  if (const std::optional device = Device::named(name)) return *device;
  throw ValueError("a device is 'cpu', 'cuda' or 'cuda:N', not '" + name + "'");
}
nb::object Convert<Device>::cast(Device value) { return nb::cast(value, nb::rv_policy::copy); }

Array Convert<Array>::load(nb::handle object) {
  const Variable* variable = Variable::in(object);
  return variable ? variable->value() : converted(object);
}
nb::object Convert<Array>::cast(Array value) {
  return Variable::make({.value = std::move(value), .is_result = true});
}

Read Convert<Read>::load(nb::handle object) { return {evaluated(python::load<Array>(object))}; }

Operand Convert<Operand>::load(nb::handle object) {
  if (const Variable* variable = Variable::in(object)) return variable->value();
  if (const std::optional number = weak_number_in(object)) return *number;
  return converted(object);
}

Whole Convert<Whole>::load(nb::handle object) {
  Variable* variable = Variable::in(object);
  return variable ? variable->as_whole() : Whole{converted(object), nullptr, 0};
}

nb::object Convert<Part>::cast(Part value) { return Variable::make(std::move(value)); }

nb::object Convert<OneOrMany>::cast(OneOrMany result) {
  return std::visit([](auto& any) { return python::cast(std::move(any)); }, result);
}

}  // namespace sinter::python
