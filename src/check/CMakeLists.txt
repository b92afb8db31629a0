rowcast_module(check PUBLIC rowcast_replicator)
