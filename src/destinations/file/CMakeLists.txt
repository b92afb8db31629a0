rowcast_module(file PUBLIC rowcast_delivery)
