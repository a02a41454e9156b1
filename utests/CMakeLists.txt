if(BUILD_TESTING)
  find_package(GTest REQUIRED)
  include(support/OpenClTests.cmake)
  zeppole_add_subfolders()
  add_test(NAME features COMMAND python3 -B tools/features.py docs/features.md
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_property(TEST features PROPERTY ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
endif()
