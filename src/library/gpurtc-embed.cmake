# gpurtc_embed(<target> NAME <name> SOURCES <file>...
#              [MATH fast|default|strict] [ARGUMENTS <argument>...] [OPTIONS <flag>...])
#
# Embeds the sources in <target>, which can then include "<name>.gpurtc.h" and must link libgpurtc.
# The kernels get the target's definitions, include folders and C++ standard. ARGUMENTS go to
# gpurtc-embed; OPTIONS are nvcc or hipcc flags.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# A generator expression for the target's -std flag, which is empty if it names no standard.
function(_gpurtc_standard_flag target result)
  set(standard "")
  foreach(language CXX HIP CUDA)
    set(named "$<TARGET_PROPERTY:${target},${language}_STANDARD>")
    set(standard "$<IF:$<BOOL:${named}>,${named},${standard}>")
  endforeach()
  # A compile feature is a least standard, so it matters only above the default of C++17.
  set(features "$<TARGET_PROPERTY:${target},COMPILE_FEATURES>")
  set(needs_20 "$<BOOL:$<FILTER:${features},INCLUDE,^(cxx|cuda|hip)_std_2[0-9]$>>")
  set(standard "$<IF:${needs_20},20,${standard}>")
  set(${result} "$<$<BOOL:${standard}>:-std=c++${standard}>" PARENT_SCOPE)
endfunction()

function(gpurtc_embed target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "NAME;MATH" "SOURCES;ARGUMENTS;OPTIONS")
  if(NOT given_NAME OR NOT given_SOURCES OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: gpurtc_embed(<target> NAME <name> SOURCES <file>... "
      "[MATH <mode>] [ARGUMENTS <argument>...] [OPTIONS <flag>...])")
  endif()
  get_property(embed GLOBAL PROPERTY GPURTC_EMBED)
  if(NOT EXISTS "${embed}")
    message(FATAL_ERROR "Cannot find gpurtc-embed (${embed}). A cross build needs the build "
      "machine's: put it on the PATH, or set GPURTC_EMBED.")
  endif()
  if(given_MATH)
    list(APPEND given_ARGUMENTS --math ${given_MATH})
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.gpurtc")
  set(stem "${folder}/${given_NAME}.gpurtc")
  set(definitions "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,INCLUDE,.>")
  set(includes "$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,INCLUDE,.>")
  _gpurtc_standard_flag(${target} standard)
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${stem}.c" "${stem}.h" "${stem}"
    COMMAND "${embed}" ${given_SOURCES} --name ${given_NAME} -o "${folder}" --depfile "${stem}.d"
      ${given_ARGUMENTS} --
      "$<$<NOT:$<STREQUAL:${definitions},>>:-D$<JOIN:${definitions},;-D>>"
      "$<$<NOT:$<STREQUAL:${includes},>>:-I$<JOIN:${includes},;-I>>"
      "${standard}" ${given_OPTIONS}
    DEPENDS ${given_SOURCES} "${embed}"
    DEPFILE "${stem}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Embedding the kernels of ${given_NAME}"
    COMMAND_EXPAND_LISTS VERBATIM)

  target_sources(${target} PRIVATE "${stem}.c" "${stem}.h")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()

cmake_policy(POP)
