# Turns the cpp and cuda blocks of PAGES into samples.cpp and samples.cu. Each sample gets a
# namespace of its own, with a main() in it.
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/code_blocks.cmake)

set(headers_for_fragments algorithm array cmath complex cstdint filesystem fstream iostream map
    numeric span sstream string vector sinter/sinter.hpp)
set(names_for_fragments "namespace sn = sinter;\nusing namespace sn::indexing;\n")

# Appends a sample to `definitions`, and the headers that it needs to `includes`.
function(add_sample name page line text)
  string(REGEX MATCHALL "#include *[<\"][^>\"\n]+[>\"]" own_includes "${text}")
  list(APPEND includes ${own_includes})
  string(REGEX REPLACE "#include[^\n]*" "" text "${text}")
  string(PREPEND text "#line ${line} \"${page}\"\n")

  if(text MATCHES "int main\\(")
    # Only the real main() may end without a return.
    string(REGEX REPLACE "(int main\\([^\n]*\n(([^}\n][^\n]*)?\n)*)}" "\\1return 0; }" text "${text}")
  else()
    list(TRANSFORM headers_for_fragments REPLACE ".+" "#include <\\0>" OUTPUT_VARIABLE common)
    list(APPEND includes ${common})
    set(text "${names_for_fragments}int main() {\n${text}return 0; }\n")
  endif()

  string(MAKE_C_IDENTIFIER "sample_${name}" scope)
  string(APPEND definitions
         "\nnamespace ${scope} {\n${text}const docs::Sample sample(\"${name}\", main);\n}\n")
  return(PROPAGATE includes definitions)
endfunction()

# Writes the samples of a language to a source file.
function(extract language source)
  set(includes "#include \"sample.hpp\"")
  set(definitions "")
  foreach(page IN LISTS PAGES)
    cmake_path(RELATIVE_PATH page BASE_DIRECTORY ${ROOT} OUTPUT_VARIABLE path)
    read_code_blocks(${page} ${language} block)
    foreach(line IN LISTS block)
      add_sample(${path}:${line} ${page} ${line} "${block_${line}}")
    endforeach()
  endforeach()

  list(REMOVE_DUPLICATES includes)
  list(JOIN includes "\n" includes)
  file(WRITE ${source}.new "${includes}\n${definitions}")
  file(COPY_FILE ${source}.new ${source} ONLY_IF_DIFFERENT)
endfunction()

extract(cpp samples.cpp)
extract(cuda samples.cu)
file(TOUCH extracted)
