zeppole_add_subfolders()
