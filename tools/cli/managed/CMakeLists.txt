target_sources(lifetime_check_cli PRIVATE compilation.cpp dotnet_launch.cpp jvm_launch.cpp)
