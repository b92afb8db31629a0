# The registry. Each line names a folder here, which is also a value of the option `producer`.
# An OPTIONAL destination gets the CMake option ROWCAST_<NAME>, which is on by default.
rowcast_destination(stdout)
rowcast_destination(file)
rowcast_destination(kafka OPTIONAL)
rowcast_destination(pulsar OPTIONAL)
rowcast_destination(sql OPTIONAL)
rowcast_destination(none)

rowcast_destination_registry()
