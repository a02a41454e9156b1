zeppole_library(zeppole_ir zeppole_isa fmt::fmt)
