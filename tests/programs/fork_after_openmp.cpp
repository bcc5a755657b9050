// Runs an OpenMP region of its own, and forks. Only the child calls Sinter, for work of each kind
// that threads share.
#include <iostream>

#include <sys/wait.h>
#include <unistd.h>

#include <sinter/sinter.hpp>

namespace sn = sinter;

int main() {
  int members = 0;
#pragma omp parallel reduction(+ : members)
  ++members;
  if (members < 2) return 2;

  if (fork() == 0) {
    alarm(60);
    const sn::Array square = sn::ones({256, 256}, sn::float32);
    std::cout << sum(sn::arange(1 << 23) & 1).item<int>() << ' '
              << sum(matmul(square, square)).item<int>() << ' '
              << sum(sort(sn::ones({512, 1024}, sn::float32), 1)).item<int>() << '\n';
    return 0;
  }
  int status = -1;
  wait(&status);
  return status == 0 ? 0 : 1;
}
