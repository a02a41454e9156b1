zeppole_library(zeppole_sim_commands zeppole_shared fmt::fmt)
