rowcast_module(replicator PUBLIC rowcast_chunk rowcast_state)

# The replicator, snapshots, checkpoints and the pipeline share headers that no other module may use.
add_library(rowcast_internal_headers INTERFACE)
target_include_directories(rowcast_internal_headers INTERFACE ${PROJECT_SOURCE_DIR}/src)
