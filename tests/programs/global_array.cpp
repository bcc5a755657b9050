// Leaves arrays alive after main. They are made before the library's own statics, and so die later.
#include <iostream>

#include <sinter/sinter.hpp>

namespace sn = sinter;

namespace {

sn::Array evaluated;
sn::Array pending;
const sn::Array made_before_main = sn::array({1.0, 2.0, 3.0});

}  // namespace

int main() {
  evaluated = made_before_main * 2;
  std::cout << evaluated << '\n';
  pending = evaluated + 1;
}
