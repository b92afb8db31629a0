rowcast_module(none PUBLIC rowcast_delivery)
