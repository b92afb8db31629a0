# It writes lines as the file destination does to a pipe.
rowcast_module(stdout PRIVATE rowcast_file)
