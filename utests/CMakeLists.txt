if(BUILD_TESTING)
  find_package(GTest REQUIRED)
  zeppole_add_subfolders()
endif()
