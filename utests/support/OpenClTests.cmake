# zeppole_opencl_test(NAME PROGRAM [DRIVER driver] [GPUS gpus...] [MODES modes...]
#                     [SIMULATOR options...] [ENV VAR=value...] [ARGS args...])
#
# Registers PROGRAM, a target or a path, to run on the simulator with Zeppole, or with another
# driver of tools/on-driver, and with an empty cache. Each of MODES adds the test NAME.MODE, with
# that mode in ZEPPOLE_DEBUG. The compiler's validators are always on. Unless DRIVER is given, the
# simulator's warnings, which are rules that Intel's code breaks, also fail the test. Each of GPUS
# adds NAME.GPU; it is a value of the simulator's --gpu.
function(zeppole_opencl_test name program)
  cmake_parse_arguments(PARSE_ARGV 2 test "" DRIVER "GPUS;MODES;SIMULATOR;ENV;ARGS")
  if(NOT test_DRIVER)
    set(test_DRIVER zeppole --fatal-warnings)
  endif()
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  foreach(variant "" ${test_MODES} ${test_GPUS})
    set(mode "${variant}")
    set(machine)
    if(variant IN_LIST test_GPUS)
      set(mode)
      set(machine --gpu ${variant})
    endif()
    string(JOIN . test ${name} ${variant})
    add_test(NAME ${test} COMMAND ${PROJECT_SOURCE_DIR}/tools/on-driver ${test_DRIVER} ${machine}
                                  ${test_SIMULATOR} -- ${program} ${test_ARGS})
    set_property(TEST ${test} PROPERTY ENVIRONMENT BUILD=${PROJECT_BINARY_DIR} ZEPPOLE_CACHE_DIR=
                 ZEPPOLE_CACHE= ZEPPOLE_FP64= ZEPPOLE_DEBUG=validate,${mode} ${test_ENV})
    set_property(TEST ${test} PROPERTY TIMEOUT 600)
  endforeach()
endfunction()
