"""The model lab without any interface: questions in, JSON out. Both front ends serve it unchanged."""
