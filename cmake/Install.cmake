include(GNUInstallDirs)
install(TARGETS llc-exporter)
