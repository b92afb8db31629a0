rowcast_module(delivery PUBLIC rowcast_format)
