# Runs COMMAND, and checks its exit STATUS and that its output matches the patterns STDOUT and STDERR.
execute_process(COMMAND ${COMMAND} RESULT_VARIABLE status OUTPUT_VARIABLE out ERROR_VARIABLE err)
if(NOT "${status}" STREQUAL "${STATUS}" OR NOT "${out}" MATCHES "${STDOUT}"
   OR NOT "${err}" MATCHES "${STDERR}")
  message(FATAL_ERROR "Expected status ${STATUS}, stdout \"${STDOUT}\" and stderr \"${STDERR}\", "
                      "but the status was ${status}.\nstdout:\n${out}\nstderr:\n${err}")
endif()
