if(BUILD_TESTING)
  add_executable(zeppole-bench probe.cpp)
  target_link_libraries(zeppole-bench PRIVATE zeppole_test_support)
endif()
