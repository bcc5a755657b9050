include(${PROJECT_SOURCE_DIR}/cmake/EmbedPrelude.cmake)
set(scalar ${PROJECT_SOURCE_DIR}/graph/scalar)
set(cuda ${CMAKE_CURRENT_SOURCE_DIR}/cuda)
sinter_embed_prelude(${CMAKE_CURRENT_BINARY_DIR}/prelude.cpp
  ${scalar}/types.hpp ${scalar}/real.hpp ${scalar}/complex.hpp ${scalar}/combiners.hpp
  ${scalar}/order.hpp ${scalar}/random.hpp
  ${cuda}/prelude.cuh ${cuda}/merging.cuh ${cuda}/cluster.cuh ${cuda}/scan.cuh ${cuda}/staging.cuh
  ${cuda}/division.cuh ${cuda}/indexing.cuh ${cuda}/drawing.cuh ${cuda}/sorting.cuh
  ${cuda}/products.cuh ${cuda}/kronecker.cuh ${cuda}/revisiting.cuh ${cuda}/repairs.cuh)

target_sources(sinter_objects PRIVATE
  backend.cpp
  block_cache.cpp
  bounds_checks.cpp
  compare_fusion.cpp
  counters.cpp
  cpu/cpu_backend.cpp
  cpu/gemm.cpp
  cpu/interpreter.cpp
  cpu/move_loops.cpp
  cpu/op_loops.cpp
  cpu/reducers.cpp
  cpu/sort.cpp
  cpu/tile_access.cpp
  cpu/tile_program.cpp
  cpu/vector_math.cpp
  custom_op.cpp
  devices.cpp
  dump.cpp
  eval.cpp
  foreign_memory.cpp
  forks.cpp
  inspect.cpp
  interop.cpp
  launch.cpp
  memory.cpp
  nonzero.cpp
  plan_cache.cpp
  plan_key.cpp
  prepared_plan.cpp
  preview.cpp
  profile.cpp
  streams.cpp
  threads.cpp
  transfer.cpp
  # Writing and storing CUDA source needs no toolkit.
  cuda/addressing.cpp
  cuda/arguments.cpp
  cuda/batches.cpp
  cuda/codegen.cpp
  cuda/coordinates.cpp
  cuda/custom_source.cpp
  cuda/disk_cache.cpp
  cuda/elementwise_writer.cpp
  cuda/kernel_body.cpp
  cuda/phases.cpp
  cuda/product_kernels.cpp
  cuda/reduction_writer.cpp
  cuda/repair_kernels.cpp
  cuda/section_writer.cpp
  cuda/shared_kernel.cpp
  cuda/signature.cpp
  cuda/sort_kernels.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/prelude.cpp
)

if(SINTER_HAS_CUDA)
  target_sources(sinter_objects PRIVATE
    cuda/allocation.cpp
    cuda/binaries.cpp
    cuda/cluster_room.cu
    cuda/cublas.cpp
    cuda/cublas_lt.cpp
    cuda/cuda_backend.cpp
    cuda/driver.cpp
    cuda/kernel_series.cpp
    cuda/kernels.cpp
    cuda/launcher.cpp
    cuda/memory_pool.cpp
    cuda/nvrtc.cpp
    cuda/queue.cpp
    cuda/radix_sort.cu
    cuda/select.cu
    cuda/shared_library.cpp
    cuda/timing.cpp
  )
  if(SINTER_CUDNN_INCLUDE_DIR)
    target_sources(sinter_objects PRIVATE
      cuda/dnn/api.cpp cuda/dnn/cudnn.cpp cuda/dnn/graphs.cpp cuda/dnn/legacy.cpp)
  else()
    target_sources(sinter_objects PRIVATE cuda/without_cudnn.cpp)
  endif()
  # Each serves its whole major version, and newer GPUs compile the last one's PTX.
  set(architectures 75-real 80-real 90-real 100-real 120)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    list(APPEND architectures 110-real)  # Jetson Thor.
  endif()
  # The runtime, which only the .cu files use, is linked statically.
  set_target_properties(sinter_objects PROPERTIES CUDA_ARCHITECTURES "${architectures}" CUDA_STANDARD 17)
  # Headers only: the libraries are opened at run time.
  target_include_directories(sinter_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS}
                             $<$<BOOL:${SINTER_CUDNN_INCLUDE_DIR}>:${SINTER_CUDNN_INCLUDE_DIR}>)
  target_compile_definitions(sinter_objects PRIVATE SINTER_HAS_NVTX
                             SINTER_TOOLKIT_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
else()
  target_sources(sinter_objects PRIVATE cuda/without_toolkit.cpp)
endif()
