"""The MAVLink protocol, without I/O: bytes and time go in, and bytes come out."""
