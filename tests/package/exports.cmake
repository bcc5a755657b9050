cmake_minimum_required(VERSION 3.25)
include(${SETTINGS})

execute_process(COMMAND ${READELF} --dynamic ${LIBRARY} OUTPUT_VARIABLE dynamic_section
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "^[0-9]+\\.[0-9]+" minor ${VERSION})
if(NOT dynamic_section MATCHES "\\(SONAME\\)[^\n]*\\[libsinter\\.so\\.${minor}\\]")
  message(SEND_ERROR "The soname is not libsinter.so.${minor}:\n${dynamic_section}")
endif()

# A mangled name begins with its namespace, whereas a demangled one may begin with a return type.
# Before that may come a mark for a vtable, type information, a guard or a function's static, and
# the qualifiers of a member function.
set(in_sinter "^_Z(T[VIS]|GV)?Z?N[KRO]*6sinter")
set(internal "${in_sinter}(5graph|6passes|7backend|4cuda|3cpu|2io|6scalar)")
set(needed_by_headers "^_ZN6sinter5graph(6retain|7release)E[PRK]+NS0_4NodeE(@|$)")

execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARY} OUTPUT_VARIABLE table
                COMMAND_ERROR_IS_FATAL ANY)
# Those of type A are the names of versions, and not symbols.
string(REGEX MATCHALL " [^A] [^\n]+" symbols "${table}")
list(TRANSFORM symbols REPLACE "^ . " "")
if(NOT symbols MATCHES "_ZN6sinter14default_deviceEv")
  message(SEND_ERROR "The library does not export sinter::default_device()")
endif()

foreach(symbol IN LISTS symbols)
  if(NOT symbol MATCHES "${in_sinter}"
     OR (symbol MATCHES "${internal}" AND NOT symbol MATCHES "${needed_by_headers}"))
    list(APPEND leaked ${symbol})
  endif()
endforeach()
if(leaked)
  list(JOIN leaked "\n  " leaked)
  message(SEND_ERROR "These are exported but not public; c++filt gives their names:\n  ${leaked}")
endif()
