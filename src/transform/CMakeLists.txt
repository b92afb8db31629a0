rowcast_module(transform PUBLIC rowcast_row)
