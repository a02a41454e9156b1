if(BUILD_TESTING)
  add_executable(zeppole-bench probe.cpp)
  target_link_libraries(zeppole-bench PRIVATE zeppole_test_support)

  find_package(benchmark REQUIRED)
  add_executable(zeppole-sim-bench simulator_bench.cpp)
  target_link_libraries(zeppole-sim-bench PRIVATE zeppole_sim_eu benchmark::benchmark)
endif()
