rowcast_module(chunk PUBLIC rowcast_transform)
