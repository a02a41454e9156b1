zeppole_test_program(mutant zeppole_test_support zeppole_isa zeppole_zebin)

# Without SAFEGUARD, the kernel must break RULE on GPU.
function(zeppole_mutant gpu safeguard rule)
  set(name mutant.${gpu}.${safeguard})
  zeppole_opencl_test(${name} mutant DRIVER "zeppole;--gpu;${gpu}" ARGS ${safeguard})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION ": ${rule}: ")
endfunction()

zeppole_mutant(tgl distances distance-raw)
zeppole_mutant(tgl tokens token-raw)
zeppole_mutant(tgl accumulator eot-accumulator)
zeppole_mutant(icl fences barrier-fence)
zeppole_mutant(skl notification barrier-reset)
zeppole_mutant(dg2 allwr slm-fence-race)
zeppole_mutant(lnl distances distance-raw)
zeppole_mutant(lnl tokens token-raw)
