#include "backend/forks.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include <omp.h>
#include <pthread.h>

namespace sinter::backend {
namespace {

constinit std::array<std::mutex, static_cast<std::size_t>(Lock::count)> mutexes;
constinit std::atomic<bool> driver_started = false;
constinit bool lost_gpus = false;
thread_local constinit bool has_team = false;
thread_local constinit bool lost_team = false;

void lock_all() {
  for (std::mutex& mutex : mutexes) mutex.lock();
}

void unlock_all() {
  for (std::mutex& mutex : mutexes) mutex.unlock();
}

void begin_as_child() {
  lost_team = has_team;
  lost_gpus = driver_started;
  unlock_all();
}

[[maybe_unused]] const int registered = pthread_atfork(lock_all, unlock_all, begin_as_child);

}  // namespace

bool lost_gpus_by_fork() { return lost_gpus; }

void note_driver_started() { driver_started = true; }

int team_size(int wanted) {
  if (wanted <= 1 || lost_team) return 1;
  has_team = true;
  return std::min(wanted, omp_get_max_threads());
}

std::mutex& mutex_for(Lock lock) { return mutexes[static_cast<std::size_t>(lock)]; }

}  // namespace sinter::backend
