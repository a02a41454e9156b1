# What `cmake --install` does. The components are those of the Debian packages.
#
# The parts find each other by relative path, as in the build tree, so they live together in
# LIBDIR/zeppole/{bin,lib}. That holds for any LIBDIR, multiarch included. BINDIR gets links.
include(GNUInstallDirs)

set(home ${CMAKE_INSTALL_LIBDIR}/zeppole)

function(zeppole_install_program name component)
  install(FILES man/${name}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT ${component})
  install(CODE "set(name ${name})
                set(home [[${home}]])
                set(bindir [[${CMAKE_INSTALL_BINDIR}]])
                include([[${CMAKE_CURRENT_SOURCE_DIR}/InstallLink.cmake]])"
          COMPONENT ${component})
endfunction()

install(TARGETS zeppole zeppolec LIBRARY DESTINATION ${home}/lib COMPONENT driver
                                 RUNTIME DESTINATION ${home}/bin COMPONENT driver)
install(CODE "set(home [[${home}]])
              include([[${CMAKE_CURRENT_SOURCE_DIR}/InstallIcd.cmake]])"
        COMPONENT driver)
install(FILES man/zeppole.7 DESTINATION ${CMAKE_INSTALL_MANDIR}/man7 COMPONENT driver)

install(TARGETS zeppole-doctor DESTINATION ${home}/bin COMPONENT tools)
zeppole_install_program(zeppolec tools)
zeppole_install_program(zeppole-doctor tools)

install(TARGETS zeppole-sim zeppole_sim_node zeppole_sim_preload
        LIBRARY DESTINATION ${home}/lib COMPONENT simulator
        RUNTIME DESTINATION ${home}/bin COMPONENT simulator)
zeppole_install_program(zeppole-sim simulator)

set(documents ${CMAKE_INSTALL_DATAROOTDIR}/doc/zeppole)
install(FILES ../README.md ../LICENSE ../NOTICE DESTINATION ${documents} COMPONENT documents)
install(DIRECTORY ../docs DESTINATION ${documents} COMPONENT documents)
