zeppole_library(zeppole_pass zeppole_ir zeppole_isa zeppole_shared fmt::fmt)
