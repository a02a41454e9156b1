zeppole_library(zeppole_isa zeppole_shared fmt::fmt)
