# Reads the names of a GoogleTest file's tests without compiling it. A name too many only costs
# time, and check_names.cmake finds any that is missed.

# The suites that call INSTANTIATE_TEST_SUITE_P themselves.
set(parameters_of_Memory cpu cuda)
set(parameters_of_Pitfalls pending_cpu pending_cuda evaluated_cpu evaluated_cuda)

# For each file that calls RegisterTest, a function that appends to `names`.
function(register_numpy_test folder)
  file(GLOB_RECURSE case_files ${folder}/cases/*.txt)
  foreach(case_file IN LISTS case_files)
    file(STRINGS ${case_file} groups REGEX "^group ")
    list(TRANSFORM groups REPLACE "^group (.*)"
         "MatchesNumPy.\\1/cpu;MatchesNumPy.\\1/cuda;CompilesForCuda.\\1")
    list(APPEND names ${groups})
  endforeach()
  return(PROPAGATE names)
endfunction()

function(register_subscripts_test folder)
  foreach(shard RANGE 29)
    list(APPEND names RandomSubscripts.shard_${shard}/cpu RandomSubscripts.shard_${shard}/cuda)
  endforeach()
  return(PROPAGATE names)
endfunction()

# Sets `parameters` to the last parts of the names of a suite's TEST_Ps, or to nothing if unknown.
function(read_parameters text suite)
  if(text MATCHES "\nSINTER_DEVICE_SUITE\\(${suite}\\)")
    set(parameters cpu cuda)
  elseif(text MATCHES "\nSINTER_RESCHEDULED_SUITE\\(${suite}\\)")
    set(parameters emulated cuda)
  elseif(text MATCHES "\nSINTER_EMULATED_SUITE\\(${suite},([^)]+)\\)")
    string(REGEX MATCHALL "(sm_|Hardware{)[0-9]+" parameters "${CMAKE_MATCH_1}")
    list(TRANSFORM parameters REPLACE "Hardware{" sm_)
  else()
    set(parameters "${parameters_of_${suite}}")
  endif()
  return(PROPAGATE parameters)
endfunction()

# Sets <names_out>, and sets <complete_out> to false if the file makes tests in some other way too.
function(read_test_names file names_out complete_out)
  file(READ ${file} text)
  set(names "")
  set(complete TRUE)

  set(word "[ \n]*([A-Za-z0-9_]+)")
  set(definition "\nTEST(_[FP])?\\(${word},${word}\\)")
  string(REGEX MATCHALL "${definition}" tests "${text}")
  foreach(test IN LISTS tests)
    string(REGEX MATCH "${definition}" test "${test}")
    set(name ${CMAKE_MATCH_2}.${CMAKE_MATCH_3})
    if(CMAKE_MATCH_1 STREQUAL "_P")
      read_parameters("${text}" ${CMAKE_MATCH_2})
      if(NOT parameters)
        set(complete FALSE)
      endif()
      list(TRANSFORM parameters PREPEND ${name}/ OUTPUT_VARIABLE name)
    endif()
    list(APPEND names ${name})
  endforeach()

  cmake_path(GET file STEM stem)
  cmake_path(GET file PARENT_PATH folder)
  string(REGEX REPLACE "${definition}" "" rest "${text}")
  if(COMMAND register_${stem})
    cmake_language(CALL register_${stem} ${folder})
  elseif(NOT names OR rest MATCHES "RegisterTest|TEST(_[FP])?\\(")
    set(complete FALSE)
  endif()
  set(${names_out} "${names}" PARENT_SCOPE)
  set(${complete_out} ${complete} PARENT_SCOPE)
endfunction()
